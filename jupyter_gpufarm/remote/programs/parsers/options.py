"""Reads the options of real parsers: argparse and its subclasses, click, tyro and Fire."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

from ...job import Refusal
from ..passing import flags, texts
from .command_line import Option, plain_name

_NO = ("no-", "no_")


def of_argparse(parser: Any, args: list[str], start: int = 0) -> list[Option]:
    """Describe `parser`, and the parsers of the subcommands that `args` name from `start` on."""
    position, inner = None, []
    for action in parser._actions:
        commands = getattr(action, "_name_parser_map", {})
        if named := [at for at in range(start, len(args)) if args[at] in commands]:
            position = named[0]
            inner = of_argparse(commands[args[position]], args, position + 1)
        elif action.nargs == "...":  # it takes everything after the first positional argument
            position = start
    options = [each for action in parser._actions for each in _of_action(action, parser)]
    for option in options:
        option.position, option.may_be_shortened = position, parser.allow_abbrev
    return options + inner


def _of_action(action: Any, parser: Any) -> Iterator[Option]:
    spellings, kind = list(action.option_strings), type(action).__name__
    flag = min(spellings, key=lambda each: not each.startswith("--"), default=None)
    if kind == "_CountAction":
        recipe = {"form": "count", "flag": flag}
    elif kind in ("BooleanOptionalAction", "ActionYesNo") and action.nargs == 0:
        off = [each for each in spellings if each.rpartition(".")[2].lstrip("-")[:3] in _NO]
        on = next((each for each in spellings if each not in off), spellings[0])
        yield from _switch(action.dest, on, off[-1] if off else None, action.default)
        return
    elif action.nargs == 0:
        if flag and isinstance(action.const, bool):
            twins = {
                each.const: each.option_strings[0]
                for each in parser._actions
                if each.dest == action.dest and each.nargs == 0 and isinstance(each.const, bool)
            }
            twins[action.const] = flag
            if not any(each.dest == action.dest and each.nargs != 0 for each in parser._actions):
                default = parser.get_default(action.dest)
                yield from _switch(action.dest, twins.get(True), twins.get(False), default)
                return
        if flag:  # it stores a constant, or is the --no twin of an option that takes a value
            yield from _switch(plain_name(flag), flag, None, False)
        return
    elif hasattr(action, "_typehint") and action.nargs is None and flag:
        yield json_option(flag, action.dest, spellings)
        return
    else:
        form = "value" if action.nargs in (None, "?") else "list"
        form = "repeat" if kind == "_AppendAction" and form == "value" else form
        name = "truthy" if action.type is bool else "int" if action.type is int else None
        name = "json" if getattr(action.type, "__name__", "") == "loads" else name
        recipe = {"form": form, "flag": flag, "type": name}
    yield Option(
        spellings, action.dest, functools.partial(flags.words, recipe), None, action.default
    )


def json_option(flag: str, dest: str, spellings: list[str]) -> Option:
    """Describe an option of jsonargparse, which reads lists, dicts and null from one argument."""
    return Option(spellings, dest, lambda value: [f"{flag}={texts.neutral(value)}"])


def _switch(dest: str, on: str | None, off: str | None, default: Any) -> Iterator[Option]:
    """Describe a switch, and its `--no-` twin under that name too, with the opposite meaning."""

    def write(value: Any, is_twin: bool = False) -> list[str]:
        if value is None:
            return []
        if value not in (True, False):
            raise Refusal(f"{on or off} is a switch. Give it true or false, not {value!r}.")
        flag = on if value != is_twin else off
        if not flag and default is (value == is_twin):
            raise Refusal(
                f"'{dest}' is {default} whether or not {on or off} is given. Change its default."
            )
        return [flag] if flag else []

    is_named_off = off is not None and plain_name(off) == plain_name(dest)
    yield Option(
        [on or off or ""] if on or is_named_off else [f"--{dest}"], dest, write, is_switch=True
    )
    if off and not is_named_off:
        yield Option([off], plain_name(off), functools.partial(write, is_twin=True), is_switch=True)


def of_click(command: Any, context: Any) -> list[Option]:
    """Describe one command. Click calls the parser of a subcommand separately."""
    options: list[Option] = []
    for each in command.params:
        spellings = [word for word in each.opts if word.startswith("-")]
        flag = max(spellings, key=len, default=None)
        if getattr(each, "is_flag", False):
            options += _switch(each.name, flag, next(iter(each.secondary_opts), None), each.default)
            continue
        form = "list" if each.nargs != 1 else "repeat" if each.multiple else "value"
        form = "count" if getattr(each, "count", False) else form
        is_int = getattr(getattr(each, "type", None), "name", "") in ("int", "integer")
        recipe = {"form": form, "flag": flag, "type": "int" if is_int else None}
        default = each.default if isinstance(each.default, str | int | float) else None
        write = functools.partial(flags.words, recipe)
        options.append(Option(spellings, each.name, write, None, default))
    for option in options:
        option.position = None if context.allow_interspersed_args else 0
    return options


def of_tyro(specification: Any, args: list[str]) -> list[Option]:
    """Describe tyro's `ParserSpecification`, and those of the subcommands that `args` name."""
    options, latest = [], list(_of_tyro_level(specification))
    groups = list(specification.subparsers_from_intern_prefix.values())
    for position, word in enumerate(args):
        for group in [each for each in groups if word in each.parser_from_name][:1]:
            for option in latest:
                option.position = position
            chosen = group.parser_from_name[word].evaluate()
            options += latest
            latest = list(_of_tyro_level(chosen))
            groups = [each for each in groups if each is not group]
            groups += chosen.subparsers_from_intern_prefix.values()
    return options + latest


def _of_tyro_level(specification: Any) -> Iterator[Option]:
    for child in specification.child_from_prefix.values():
        yield from _of_tyro_level(child)
    for argument in specification.args:
        details = argument.lowered
        if details.is_fixed() or argument.is_suppressed():
            continue
        spellings = [] if argument.is_positional() else list(details.name_or_flags)
        label = max(details.name_or_flags, key=len)
        if details.action in ("boolean_optional_action", "store_true", "store_false"):
            on = None if details.action == "store_false" else label
            off = sys.modules["tyro._arguments"].flag_to_inverse(label) if on else label
            off = None if details.action == "store_true" else off
            yield from _switch(plain_name(label), on, off, details.default)
        else:
            write = functools.partial(_tyro_words, details, label if spellings else None)
            yield Option(spellings, label, write)


def _tyro_words(details: Any, flag: str | None, value: Any) -> list[str]:
    form = {"count": "count", "append": "repeat"}.get(details.action, "list")
    kind = "int" if "INT" in str(details.metavar) and "FLOAT" not in str(details.metavar) else None
    given = value if form == "count" else list(_flattened(value))
    return flags.words({"form": form, "flag": flag, "type": kind}, given)


def _flattened(value: Any) -> Iterator[Any]:
    """Yield the items of nested lists, and the keys and values of dicts, as tyro reads them."""
    if isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _flattened(item)
    else:
        yield value


def of_fire(names: list[str]) -> list[Option]:
    """Describe the parameters of the function that Fire is about to call."""

    def write(name: str, value: Any) -> list[str]:
        parse = sys.modules["fire.parser"].DefaultParseValue
        is_plain_text = isinstance(value, str) and parse(value) == value
        return [f"--{name}={value if is_plain_text else repr(value)}"]

    return [Option([f"--{name}"], name, functools.partial(write, name)) for name in names]
