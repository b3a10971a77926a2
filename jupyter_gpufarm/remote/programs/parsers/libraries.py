"""Hooks the libraries that parse arguments, each when the script imports it."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from ...hooks import importing
from . import options
from .command_line import CommandLine, Option

Describe = Callable[[list[str]], list[Option]]


class Hooks:
    """Has `line` complete the arguments that each library's parser is about to read."""

    def __init__(self, line: CommandLine) -> None:
        self._line = line
        self._is_parsing = False  # a parser calls those of its subcommands, which need nothing more

    def install(self) -> None:
        by_module = {
            "argparse": self._hook_argparse,
            "jsonargparse": self._hook_jsonargparse,
            "click.core": self._hook_click,
            "typer._click.core": self._hook_click,
            "tyro._argparse": self._hook_argparse,  # before tyro 1.0
            "tyro._backends._tyro_backend": self._hook_tyro,
            "fire.core": self._hook_fire,
        }
        importing.on_import(by_module)

    def _completed(self, args: Any, describe: Describe, is_subcommand: bool = False) -> list[str]:
        words = sys.argv[1:] if args is None else list(args)
        if self._is_parsing or not (is_subcommand or self._line.is_source_of(words)):
            return words
        try:
            return self._line.complete(words, describe)
        except (AttributeError, KeyError) as error:
            self._line.warnings.append(
                f"The options of the script's parser could not be read ({error}), so it was not "
                "given the seed. Add `--seed {seed}` to the script's arguments if it takes one."
            )
            return words

    def _parse(self, parse: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        was_parsing, self._is_parsing = self._is_parsing, True
        try:
            return parse(*args, **keywords)
        finally:
            self._is_parsing = was_parsing

    def _hook_argparse(self, module: Any) -> None:
        original = module.ArgumentParser.parse_known_args

        @functools.wraps(original)
        def parse_known_args(parser: Any, args: Any = None, namespace: Any = None) -> Any:
            words = self._completed(args, functools.partial(options.of_argparse, parser))
            result = self._parse(original, parser, words, namespace)
            self._line.left_over = list(result[1])
            return result

        module.ArgumentParser.parse_known_args = parse_known_args

    def _hook_jsonargparse(self, module: Any) -> None:
        original = module.ArgumentParser.parse_args

        def describe(parser: Any, words: list[str]) -> list[Option]:
            known = options.of_argparse(parser, words)
            names = {name for option in known for name in option.names}
            # `--model.lr` is no option of its own where `--model` chooses among classes.
            inner = [n for n in self._line.guessed if n not in names and n.split(".")[0] in names]
            return known + [options.json_option(f"--{n}", n, [f"--{n}"]) for n in inner]

        @functools.wraps(original)
        def parse_args(parser: Any, args: Any = None, *rest: Any, **keywords: Any) -> Any:
            words = self._completed(args, functools.partial(describe, parser))
            return self._parse(original, parser, words, *rest, **keywords)

        module.ArgumentParser.parse_args = parse_args

    def _hook_click(self, module: Any) -> None:
        original = module.Command.parse_args

        @functools.wraps(original)
        def parse_args(command: Any, ctx: Any, args: list[str]) -> Any:
            is_subcommand = ctx.parent is not None
            words = self._completed(args, lambda _: options.of_click(command, ctx), is_subcommand)
            return original(command, ctx, words)

        module.Command.parse_args = parse_args

    def _hook_tyro(self, module: Any) -> None:
        original = module.TyroBackend.parse_args

        @functools.wraps(original)
        def parse_args(backend: Any, parser_spec: Any, args: Any, *rest: Any, **more: Any) -> Any:
            words = self._completed(args, functools.partial(options.of_tyro, parser_spec))
            return original(backend, parser_spec, words, *rest, **more)

        module.TyroBackend.parse_args = parse_args

    def _hook_fire(self, module: Any) -> None:
        original = module._ParseKeywordArgs

        @functools.wraps(original)
        def parse_keywords(args: list[str], fn_spec: Any) -> Any:
            names = [*fn_spec.args, *fn_spec.kwonlyargs]
            names += [name for name in self._line.guessed if fn_spec.varkw and name not in names]
            return original(self._completed(args, lambda _: options.of_fire(names), True), fn_spec)

        module._ParseKeywordArgs = parse_keywords
