"""Reads a command in any language: its parameters, and the files that it names."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ....errors import InvalidSweep, suggest
from ....remote.programs.passing.macros import WHOLE
from ....remote.programs.passing.texts import variable_for
from ....spec.code import Code, Parameter, Signature
from ..configs.config_keys import Configs
from ..configs.references import add_references
from ..kinds import Command
from ..metrics_option import Metrics, read_patterns
from ..shipped_files import ShippedFiles
from ..swept import Swept, texts_in
from ..wandb_usage import DEFAULTS_FILE, WandbUsage
from .mentions import SCRIPT, add_mentioned, read_arguments, shell_words
from .placeholders import Piece, filled, found, split

_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh"}
_READS_ALL = r"GPUFARM_PARAMS|GPUFARM_PARAM_(?![A-Z0-9_])|jupyter_gpufarm(?s:.*)\.params\b"
_READS_SEED = r"GPUFARM_SEED|jupyter_gpufarm(?s:.*)\.seed\b(?!\()"


class CommandReader:
    """Passes each swept name by a placeholder, a variable or a config file, or warns."""

    def __init__(self, command: Command, root: Path, swept: Swept, config: str | None) -> None:
        names = list(swept)
        words = [str(word) for word in command.argv]
        if not words or not words[0] or any("\0" in word for word in words):
            raise InvalidSweep(
                'A command is a list of arguments, such as ["./train", "--lr={lr}"].', "command"
            )
        is_line = " " in words[0] and not (os.path.isabs(words[0]) or os.path.exists(words[0]))
        if is_line and len(words) == 1:
            raise InvalidSweep(
                f"The command is the one word '{words[0]}'. Give each argument by itself, with no "
                "quotes around the whole.",
                "command",
            )
        self._text = " ".join(words)
        self._shell = _shell_script(words)
        self._argv = [split(word, names, at == self._shell) for at, word in enumerate(words)]
        self._env = {name: split(text, names) for name, text in command.env.items()}
        self._params = found([*self._argv, *self._env.values()], "param")
        self._passes_all = any(macro in WHOLE for macro in found(self._argv, "macro"))
        self._name = _name(words)
        if self._shell is not None:
            _check_shell_text(self._argv[self._shell])
        if expanding := set(found(list(self._env.values()), "macro")) & set(WHOLE):
            raise InvalidSweep(f"{{@{min(expanding)}}} cannot be a variable's value.", "command")
        words_of_shell = [] if self._shell is None else shell_words(words[self._shell])
        arguments = [*self._argv, *self._env.values()]
        arguments += [[word] for word in words_of_shell]
        self._named = list(read_arguments(arguments, swept))
        self._configs = Configs(root, config, self._named)

    def signature(self) -> Signature:
        parameters = [Parameter(name=name, required=True) for name in self._params]
        # Any other parameter still reaches it, as a variable.
        return Signature(name=self._name, parameters=parameters, takes_any=True)

    def freeze(self, shipped: ShippedFiles, swept: Swept, metrics: Metrics) -> Code:
        patterns = read_patterns(metrics, "command", "Have it write TensorBoard events")
        self._check(swept)
        shipped.add_included()
        argv = [_in_snapshot(argument, shipped) for argument in self._argv]
        add_mentioned(shipped, argv, self._shell)
        for word in _swept_words(argv, swept):
            shipped.add_argument(word)
        text = f"{self._text}\n{shipped.text()}"
        wandb = WandbUsage(text)
        if wandb.reads_config:
            shipped.add_named(DEFAULTS_FILE)
        unpassed = [name for name in swept if name != "seed" and not self._passes(name, text)]
        is_seed_passed = self._passes_seed(swept, text) or bool(wandb.seeds(list(swept)))
        self._configs.choose(swept if self._configs.given else unpassed, is_seed_passed)
        program = {"env": self._env, "seed_in_args": "seed" in swept, **patterns}
        program |= self._configs.add_to(shipped, swept)
        program["argv"] = [
            [self._configs.relative(each) if isinstance(each, str) else each for each in pieces]
            for pieces in argv
        ]
        scripts = [path.parent for path in shipped.files.values() if path.suffix == ".py"]
        arguments = [*(each.text for each in self._named), *texts_in(swept)]
        add_references(shipped, arguments, [*scripts[:1], shipped.root])
        for name in unpassed:
            if name not in self._configs.names and not wandb.reads_config:
                self._report_unpassed(name, shipped)
        if shipped.seeds > 1 and not is_seed_passed and not self._configs.takes_seed:
            way_out = "Add `{seed}` to it, or read `$GPUFARM_SEED`"
            shipped.warn(f"The seed is not passed to the command. {way_out}.")
        if (given := self._configs.given) and Path(given).stem not in text:
            shipped.warn(f"The command does not name {given}. Add it to its arguments.")
        return shipped.code("command", self.signature(), program, wandb.program(list(swept)))

    def _passes(self, name: str, text: str) -> bool:
        """Say whether a placeholder has the value, or `text` reads it from the environment."""
        reads = rf"{variable_for(name)}\b|{_READS_ALL}"
        return name in self._params or self._passes_all or bool(re.search(reads, text))

    def _passes_seed(self, swept: Swept, text: str) -> bool:
        in_args = "seed" in swept and self._passes_all
        return bool("seed" in self._params or in_args or re.search(_READS_SEED, text))

    def _report_unpassed(self, name: str, shipped: ShippedFiles) -> None:
        if self._configs.given:
            raise self._configs.no_key(name, self._params)
        shipped.warn(_not_passed(name))

    def _check(self, swept: Swept) -> None:
        for name in self._params:
            if name not in swept and name != "seed":
                raise InvalidSweep(
                    f"The command has {{{name}}}, but the grid has no '{name}'."
                    f"{suggest(name, swept)} For literal braces, write {{{{{name}}}}}.",
                    "command",
                )
        owners: dict[str, str] = {}
        for name in swept:
            if (other := owners.setdefault(variable_for(name), name)) != name:
                raise InvalidSweep(
                    f"'{other}' and '{name}' would both be {variable_for(name)}. Rename one.",
                    f"grid.{name}",
                )


def unpassed_names(code: Code, names: Iterable[str]) -> dict[str, str]:
    """Give the warning for each of these names that a frozen command does not seem to get."""
    texts = {note.text for note in code.notes}
    return {name: text for name in names if (text := _not_passed(name)) in texts}


def _not_passed(name: str) -> str:
    way_out = f"Add `{{{name}}}` to it, or read `${variable_for(name)}`"
    return f"`{name}` is not passed to the command. {way_out}."


def _swept_words(argv: list[list[Piece]], swept: Swept) -> Iterator[str]:
    """Yield each value as text, alone and in arguments such as `configs/{model}.yaml`."""
    for name in swept:
        own: list[Piece] = [{"param": name}]
        for pieces in [own, *argv]:
            yield from (each.text for each in filled(pieces, swept) if each.param == name)


def _shell_script(words: list[str]) -> int | None:
    """Return the position of the argument that a shell would run as its script."""
    for start, word in enumerate(words):
        if os.path.basename(word) not in _SHELLS:
            continue
        is_inline = takes_value = False
        for position, option in enumerate(words[start + 1 :], start + 1):
            if not takes_value and not option.startswith(("-", "+")):
                return position if is_inline else None
            is_inline |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*|--command", option))
            takes_value = bool(re.fullmatch(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file", option))
    return None


def _check_shell_text(script: list[Piece]) -> None:
    for name in found([script], "param"):
        variable = "GPUFARM_SEED" if name == "seed" else variable_for(name)
        raise InvalidSweep(
            f"{{{name}}} is inside a shell script, where a value would be run as shell text. "
            f'Write "${variable}" there instead.',
            "command",
        )
    for name in found([script], "macro"):
        raise InvalidSweep(
            f"{{@{name}}} is inside a shell script, where its value would be run as shell text. "
            'Use a variable there instead, such as "$GPUFARM_OUTPUT_DIR".',
            "command",
        )


def _in_snapshot(argument: list[Piece], shipped: ShippedFiles) -> list[Piece]:
    """Make a script's absolute path relative, so that trials run the frozen copy."""
    match argument:
        case [str(word)] if word.startswith(f"{shipped.root}/") and SCRIPT.fullmatch(word):
            return [f"./{os.path.relpath(word, shipped.root)}"]
    return argument


def _name(words: list[str]) -> str:
    scripts = [part for word in words for part in word.split() if SCRIPT.fullmatch(part)]
    first = os.path.basename((scripts or words)[0])
    return re.sub(r"[^\w-]+", "", os.path.splitext(first)[0]) or "command"
