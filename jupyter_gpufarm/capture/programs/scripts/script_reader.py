"""Reads a Python script: decides how it gets each swept value, and freezes it with its files."""

import ast
import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from ....errors import InvalidSweep
from ....remote.programs.parsers.command_line import plain_name
from ....remote.programs.passing.seed_names import is_seed
from ....spec.code import Code, Parameter, Signature
from ... import origins
from ...checks.warm_start import program_may_start_warm
from ...functions.signature import optional, signature_of
from ...syntax import UNKNOWN, global_names, parse_or_refuse
from ...wording import listed
from ..assignments import Assignments
from ..commands.mentions import WRITTEN, read_arguments
from ..commands.placeholders import filled, found, split_fixed
from ..configs.config_keys import Configs, Named
from ..configs.references import add_references
from ..imports import locate
from ..kinds import Script
from ..launches import driving_statements
from ..metrics_option import Metrics, read_metrics
from ..review import review
from ..settings_calls import SettingsCalls
from ..shipped_files import ShippedFiles, read_bytes
from ..swept import Swept, texts_in
from ..wandb_usage import DEFAULTS_FILE, WandbUsage
from .arguments import Arguments
from .declarations import config_defaults
from .hydra import read_hydra
from .installed_parsers import calls_installed_parser

_PATH = re.compile(r"path|dir|root|folder|data$", re.IGNORECASE)
_CONFIG_OPTIONS = ("config", "config_file", "config_path", "cfg", "cfg_file", "conf")


class ScriptReader:
    """Gives each swept name to the first of these that has it: an option, a Hydra key, a
    placeholder, an assignment, a config file, W&B, a settings object, a parser that the trial asks.
    """

    def __init__(self, script: Script, root: Path, swept: Swept, config: str | None) -> None:
        self._path = Path(os.path.normpath(root / Path(script.path).expanduser()))
        self._tree = tree = parse_or_refuse(_text(self._path), self._path.name)
        self._location = locate(self._path, tree, root)
        modules = self._location.modules.trees
        self._trees = [tree, *modules.values()]
        self._wandb = WandbUsage("\n".join(map(ast.unparse, self._trees)))
        self._fixed = [str(word) for word in script.args]
        self._pieces = [split_fixed(word, swept) for word in self._fixed]
        self._placed = found(self._pieces, "param")
        names = [name for name in swept if name != "seed"]
        self._hydra = read_hydra(tree, self._path.parent, self._fixed)
        self._arguments = Arguments(tree, modules, self._fixed, names, self._placed)
        self._is_open = self._arguments.is_partial
        self._read_hydra_keys(names)
        self._has_options = bool(self._hydra or self._arguments.flags or self._is_open)
        self._defaults = self._arguments.defaults()
        if self._arguments.is_partial:
            given = {*names, *(plain_name(word.partition("=")[0]) for word in self._fixed)}
            self._defaults |= {k: v for k, v in config_defaults(tree) if k not in given}
        self._named = list(self._named_files(swept))
        self._configs = Configs(root, config, [] if self._hydra else self._named)
        self._pass_config()
        self._route(names)

    def _read_hydra_keys(self, names: list[str]) -> None:
        self._keys: list[Parameter] = []
        if self._hydra:
            self._keys, self._is_open = self._hydra.parameters(names)
        given = {word.partition("=")[0].lstrip("+") for word in self._fixed}
        repeated = set(names) - set(self._placed)
        self._keys = [key for key in self._keys if key.name not in given or key.name in repeated]
        self._seed_keys = [k.name for k in self._keys if is_seed(k.name) and k.name not in names]

    def _named_files(self, swept: Swept) -> Iterator[Named]:
        """Yield the arguments that may name a file to read: fixed, default and swept ones."""
        yield from read_arguments(self._pieces, swept)
        for name, value in self._defaults.items():
            if isinstance(value, str) and not WRITTEN.search(name):
                yield Named(value)
        for name in swept:
            if name not in self._placed and not WRITTEN.search(name):
                texts = dict.fromkeys(each for each in swept[name] if isinstance(each, str))
                yield from (Named(text, name, text) for text in texts)

    def _pass_config(self) -> None:
        """Give the file of `config=` to the script's `--config`, if the launch has not done so."""
        self._constants: dict[str, str] = {}  # for a parser that the trial asks
        given = self._configs.given
        if not given or self._hydra or any(_names(each.text, given) for each in self._named):
            return
        flag = next(filter(None, map(self._arguments.free, _CONFIG_OPTIONS)), None)
        if flag is None:
            self._constants = dict.fromkeys(_CONFIG_OPTIONS[:3], given)
        else:
            words = [flag.label, given] if flag.spellings else [given]
            is_first = self._arguments.is_early(flag) or "--" in self._fixed
            at = 0 if is_first else len(self._fixed)
            self._fixed[at:at], self._pieces[at:at] = words, [[word] for word in words]
            self._arguments.fix(flag, given)

    def _route(self, names: list[str]) -> None:
        taken = {*self._arguments.chosen, *(key.name for key in self._keys)}
        rest = [name for name in names if name not in taken]
        # Beside options or a config file, `lr = args.lr * 2` is no place for a value.
        has_other_ways = self._has_options or self._wandb.reads_config
        self._assignments = Assignments(
            [self._tree], rest, lambda n: has_other_ways or n in self._placed or self._is_given(n)
        )
        literal = [n for n, site in self._assignments.chosen.items() if site.value is not UNKNOWN]
        keys = [name for name in rest if name not in (*self._placed, *literal)]
        self._is_seeded = bool(self._arguments.seeds or self._seed_keys or "seed" in self._placed)
        self._configs.choose(names if self._configs.given else keys, self._is_seeded)
        rest = [name for name in rest if name not in self._assignments.chosen]
        # These have a way in, and also go to a parser that turns out to have an option for them.
        self._offered = [name for name in rest if name in (*self._placed, *self._configs.names)]
        rest = [name for name in rest if name not in self._offered]
        if not self._is_open:
            rest = [name for name in rest if not self._arguments.nest(name)]
        has_flags = bool(self._hydra or self._arguments.flags)
        self._offered += [name for name in rest if self._wandb.takes(name, has_flags)]
        rest = [name for name in rest if name not in self._offered]
        self._calls = SettingsCalls(self._assignments, self._trees, [] if self._is_open else rest)
        self._unread = [name for name in rest if name not in self._calls.chosen]
        if not self._is_open and (self._unread or not (names or has_flags)):
            with origins.searching(self._location.folders):
                self._is_open = calls_installed_parser(self._trees)

    def _is_given(self, name: str) -> bool:
        return bool(self._configs.given) and self._configs.has(name)

    def signature(self) -> Signature:
        for name in [] if self._is_open else self._unread:
            self._configs.check_unambiguous(name)
        constants = self._assignments.parameters()
        if self._has_options:
            constants = [each for each in constants if each.name in self._assignments.chosen]
        parameters = [Parameter(name=n, required=True) for n in self._placed if n != "seed"]
        parameters += self._arguments.parameters()
        parameters += [key for key in self._keys if key.name not in self._seed_keys]
        parameters += [*constants, *self._calls.parameters(), *self._configs.parameters()]
        nested = [name for names in self._arguments.nested.values() for name in names]
        parameters += [optional(name) for name in [*nested, *self._offered]]
        if self._is_seeded or self._assignments.seeds:
            parameters.append(optional("seed"))
        takes_any = self._is_open or (self._wandb.reads_config and not self._unread)
        return signature_of(self._path.stem, parameters, takes_any)

    def freeze(self, shipped: ShippedFiles, swept: Swept, metrics: Metrics) -> Code:
        name, signature, location = self._path.name, self.signature(), self._location
        self._configs.check_known(signature, swept)
        for _, statement in driving_statements([self._tree]):
            raise InvalidSweep(
                f"{name} launches a sweep itself, in line {statement.lineno}. "
                f"Run it with `python {name}`.",
                "code",
            )
        shipped.warn(*self._arguments.check(swept))
        shipped.add_included()
        shipped.add_modules(location.modules)
        shipped.files[location.place.as_posix()] = self._path
        if self._hydra:
            self._hydra.add_configs(shipped, location.place.parent)
        self._add_named(shipped, swept)
        configs = self._configs.add_to(shipped, swept)
        add_references(
            shipped, [*(n.text for n in self._named), *texts_in(swept)], location.folders
        )
        shipped.warn(*review(name, [self._tree], self._assignments, location.modules, shipped))
        program = {
            "path": location.place.as_posix(),
            "args": list(map(self._configs.relative, self._fixed)),
            "flags": self._recipes(shipped, swept),
            "edits": self._assignments.edits() + self._calls.edits(),
            **configs,
            **read_metrics(metrics, name, global_names([self._tree])),
        }
        if location.module:
            program["module"] = location.module
        pairs = enumerate(zip(self._fixed, self._pieces, strict=True))
        if placeholders := [[at, each] for at, (word, each) in pairs if word and each != [word]]:
            program["placeholders"] = placeholders
        # A swept value in `wandb.config` would go over the one that the parser has converted.
        parsed = [*self._arguments.chosen, *self._unread] if self._wandb.copies_arguments else []
        parsed += [key.name for key in self._keys]
        derived = self._wandb.program([name for name in swept if name not in parsed])
        if not self._hydra:
            asked = {"guessed": self._unread, "offered": self._offered}
            derived["parser"] = {**asked, "constants": self._constants}
        warm = program_may_start_warm([self._tree], location.modules)
        return shipped.code("script", signature, program, derived, warm)

    def _add_named(self, shipped: ShippedFiles, swept: Swept) -> None:
        """Ship the files that its arguments name, including those left to their defaults."""
        for pieces in self._pieces:
            for each in filled(pieces, swept):
                shipped.add_argument(each.text)
        if self._wandb.reads_config:
            shipped.add_named(DEFAULTS_FILE)
        defaults = self._defaults.items()
        for name, value in [*defaults, *((key, each) for key in swept for each in swept[key])]:
            if isinstance(value, str) and WRITTEN.search(name) and name not in swept:
                shipped.prepare_for_writing(value)
            elif isinstance(value, str):
                shipped.add_named(value, is_path=bool(_PATH.search(name)))

    def _recipes(self, shipped: ShippedFiles, swept: Swept) -> list[dict[str, Any]]:
        if self._hydra:
            known = [key.name for key in self._keys]
            others = {"seed", *self._assignments.chosen, *self._calls.chosen}
            others.update(self._placed, self._configs.names, [] if self._is_open else self._offered)
            names = [name for name in swept if name not in others or name in set(known) - {"seed"}]
            keys = [*((name, name) for name in names), *(("seed", k) for k in self._seed_keys)]
            return [{"param": name, "form": "hydra", "flag": key} for name, key in keys]
        for name in self._unread:
            self._arguments.check_unread(name)
            if self._configs.given and get_close_matches(name, self._configs.keys(), cutoff=0.9):
                raise self._configs.no_key(name)
        if self._unread:
            shipped.say(
                f"The options of {self._path.name} are known only once it runs, so the first trial "
                f"will check {listed(self._unread)}."
            )
        for flag, names in self._arguments.nested.items():
            shipped.say(f"{flag.label} gets {listed(names)} as one dict.")
        options = {word.partition("=")[0] for word in self._fixed if word.startswith("--")}
        for option in sorted(options) if shipped.seeds > 1 and not self._is_seeded else ():
            if is_seed(plain_name(option)) and "." not in option:
                shipped.warn(
                    f"{option} is among the fixed arguments, so every trial gets the same seed "
                    "there. Remove it."
                )
        unread = [{"param": name, "form": "value", "flag": f"--{name}"} for name in self._unread]
        return self._arguments.recipes() + unread


def _names(argument: str, place: str) -> bool:
    return f"/{os.path.normpath(argument.rpartition('=')[2])}".endswith(f"/{place}")


def _text(path: Path) -> str:
    try:
        return decode_source(read_bytes(path))
    except (SyntaxError, UnicodeError, LookupError):
        raise InvalidSweep(
            f"{path.name} is not UTF-8 and has no coding line that fits, so Python cannot read "
            "it. Save it as UTF-8.",
            "code",
        ) from None
