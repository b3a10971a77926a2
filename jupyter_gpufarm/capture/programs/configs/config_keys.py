"""Finds the config files of a launch, and the keys that get the swept values and the seed."""

import json
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....errors import InvalidSweep, suggest
from ....remote.programs.passing.seed_names import MOST_SETTINGS, is_about_data, seed_keys
from ....spec.code import Parameter, Signature
from ....spec.grid.grammar import spell
from ....spec.planning.design import no_parameter
from ...functions.signature import optional
from ...wording import listed
from ..shipped_files import ShippedFiles
from ..swept import Swept
from .formats import FORMATS, ConfigFile

LARGEST = 200_000  # bytes; a larger file among the arguments is taken for data
_MOST_OFFERED = 200  # keys of a file that a form lists


@dataclass(frozen=True)
class Named:
    """An argument that may be the path of a config file."""

    text: str
    param: str | None = None  # the parameter that chooses the file, if it is swept over
    value: Any = None  # that parameter's value


@dataclass(frozen=True, eq=False)
class _Choice:
    """A config file that trials may use, and the argument that names it."""

    place: str  # the file's path in a trial's folder
    file: ConfigFile
    named: Named


class Configs:
    """The file of `config=`, or else the config files among the `named` arguments."""

    def __init__(self, root: Path, config: str | None, named: Iterable[Named] = ()) -> None:
        self.given = _place_of_given(root, config) if config else None
        self.names: list[str] = []  # the swept names that the files get
        self._root = root
        self._is_seed_passed = False
        # Each trial uses one file of each group: a fixed file, or one of those swept over.
        self._groups: dict[tuple[str, str], list[_Choice]] = {}
        if self.given:
            choice = _Choice(self.given, ConfigFile(root / self.given), Named(self.given))
            self._groups["file", self.given] = [choice]
        for each in () if self.given else named:
            if found := _read_named(root, each):
                group = ("param", each.param) if each.param else ("file", found.place)
                self._groups.setdefault(group, []).append(found)

    def has(self, name: str) -> bool:
        """Say whether the key is in the file of `config=`, or in just one of the other files."""
        return name != "seed" and len(self._holding(name)) == 1

    def choose(self, names: Iterable[str], is_seed_passed: bool) -> None:
        """Take those of `names` that are keys. `is_seed_passed` if the seed has another way in."""
        self.names = list(filter(self.has, names))
        self._is_seed_passed = is_seed_passed

    @property
    def takes_seed(self) -> bool:
        return any("seed" in self._params(each).values() for each in self._choices())

    def keys(self) -> list[str]:
        return [name for each in self._choices() for name in each.file.leaves()]

    def parameters(self) -> list[Parameter]:
        """Return the swept keys, and the others that a form should offer."""
        found: dict[str, Any] = {}
        for choice in self._choices():
            leaves, params = choice.file.leaves(), self._params(choice)
            for name in [*list(leaves)[:_MOST_OFFERED], *params]:
                if params.get(name) != "seed" and self.has(name):
                    found.setdefault(name, leaves.get(name))
        parameters = [optional(name, _default(value)) for name, value in found.items()]
        return parameters + [optional("seed")] * self.takes_seed

    def check_unambiguous(self, name: str) -> None:
        if len(groups := self._holding(name)) > 1:
            raise InvalidSweep(
                f"'{name}' is a key of {listed(group[0].place for group in groups)}. "
                "Say with config= which file the grid sets.",
                f"grid.{name}",
            )

    def check_known(self, signature: Signature, swept: Swept) -> None:
        """Refuse a swept name that reaches nothing: it would give equal trials different labels."""
        known = [parameter.name for parameter in signature.parameters]
        for name in swept:
            if name not in known and name != "seed" and not signature.takes_any:
                if self.given:
                    raise self.no_key(name, known)
                raise no_parameter(signature.name, name, known)

    def no_key(self, name: str, others: Collection[str] = ()) -> InvalidSweep:
        """Make the refusal of a name that is neither a key nor one of the `others`."""
        keys = self.keys()
        nested = [key for key in keys if key.endswith(f".{name}")]
        hint = f" Did you mean '{nested[0]}'?" if nested else suggest(name, [*keys, *others])
        return InvalidSweep(
            f"{self.given} has no key '{name}'.{hint} To sweep a new key, add it to the file.",
            f"grid.{name}",
        )

    def add_to(self, shipped: ShippedFiles, swept: Swept) -> dict[str, Any]:
        """Ship the files with their templates, and return the part of `Code.program` about them."""
        configs: list[dict[str, Any]] = []
        for choice in self._choices():
            if self.given:
                shipped.files[choice.place] = choice.file.path
            if not (params := self._params(choice)):
                continue
            _check(choice, params, swept)
            shipped.files[choice.place] = choice.file.path
            template, named = f"config/{len(configs)}", choice.named
            pieces = json.dumps(choice.file.template(params))
            shipped.payload[template] = shipped.blobs.add([pieces.encode()])
            when = {named.param: named.value} if named.param else {}
            names = [name for name in params.values() if name != "seed"]
            file = {"path": choice.place, "format": choice.file.format, "template": template}
            configs.append({**file, "when": when, "names": names})
            if not self.given:
                shipped.say(f"Each trial gets its own {choice.place}, with its {listed(params)}.")
        return {"configs": configs} if configs else {}

    def relative(self, word: str) -> str:
        """Make an argument name the trial's own copy, if it has a config file's absolute path."""
        flag, equals, text = word.rpartition("=")
        for choice in self._choices() if text.startswith(("/", "~")) else ():
            if _place(self._root, text) == choice.place and self._params(choice):
                return f"{flag}{equals}{choice.place}"
        return word

    def _choices(self) -> list[_Choice]:
        return [choice for group in self._groups.values() for choice in group]

    def _holding(self, name: str) -> list[list[_Choice]]:
        return [g for g in self._groups.values() if any(name in each.file.values for each in g)]

    def _params(self, choice: _Choice) -> dict[str, str]:
        """Map each key that trials set in this file to the parameter that gives its value."""
        params = {name: name for name in self.names if choice in self._holding(name)[0]}
        leaves = choice.file.leaves()
        is_data = len(leaves) > MOST_SETTINGS or is_about_data(choice.file.path.stem)
        if params or self.given or not (self._is_seed_passed or is_data):
            whole = [name for name, value in leaves.items() if value is None or type(value) is int]
            for key in seed_keys(whole):
                if not any(f"{key}.".startswith(f"{name}.") for name in params):
                    params[key] = "seed"
        return params


def _check(choice: _Choice, params: dict[str, str], swept: Swept) -> None:
    for name in params:
        if name not in choice.file.values:
            problem = f"{choice.place} has no key '{name}', which the other files have. Add it."
        elif whole := next((each for each in params if name.startswith(f"{each}.")), None):
            problem = f"'{name}' is a part of '{whole}', and both are swept. Keep one."
        elif choice.file.format == "toml" and None in swept.get(name, ()):
            problem = f"{name}=null cannot be written to {choice.place}, since TOML has no null."
        else:
            continue
        raise InvalidSweep(problem, f"grid.{name}")


def _place(root: Path, text: str) -> str | None:
    path = Path(os.path.normpath(root / os.path.expanduser(text)))
    inside = [each for each in (path, Path(os.path.realpath(path))) if each.is_relative_to(root)]
    return inside[0].relative_to(root).as_posix() if inside else None


def _place_of_given(root: Path, config: str) -> str:
    if Path(config).suffix.lower() not in FORMATS:
        raise InvalidSweep(f"config is a .yaml, .yml, .json or .toml file, not {config}.", "config")
    if (place := _place(root, config)) is None:
        raise InvalidSweep(
            f"{config} is outside {root}, so a trial's folder has no place for its own copy. "
            "Link it into that folder, and name the link.",
            "config",
        )
    return place


def _read_named(root: Path, named: Named) -> _Choice | None:
    for text in (named.text, named.text.partition("=")[2]):
        if Path(text).suffix.lower() not in FORMATS or not os.path.isfile(root / text):
            continue
        # A swept value reaches the program as it is, so an absolute one names no trial's copy.
        place = None if named.param and os.path.isabs(text) else _place(root, text)
        if place and (root / text).stat().st_size <= LARGEST:
            try:
                return _Choice(place, ConfigFile(root / text), named)
            except InvalidSweep:  # it may be data, or in a dialect that only the program reads
                return None
    return None


def _default(value: Any) -> str | None:
    items = value if isinstance(value, list) else [value]
    return spell(value) if all(isinstance(item, int | float | str) for item in items) else None
