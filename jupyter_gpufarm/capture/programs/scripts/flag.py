"""Describes one command-line option of a script, and checks the values that it is given."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from ....errors import InvalidSweep, suggest
from ....remote.programs.parsers.command_line import plain_name
from ....spec.code import Parameter
from ....spec.grid.grammar import spell
from ...syntax import UNKNOWN

_TYPE_WORDS = {"int": "a whole number", "float": "a number", "bool": "true or false"}


@dataclass(eq=False)
class Flag:
    """An option or a positional argument, as `Declarations` has read it."""

    dest: str  # the name under which the script sees the value
    spellings: list[str]  # empty for a positional argument
    form: Literal["value", "list", "repeat", "switch", "count"] = "value"
    type: str | None = None  # "int", "float", "str", "bool", or "truthy" for argparse's type=bool
    default: Any = None
    required: bool = False
    choices: list[Any] | None = None
    help: str | None = None
    count: int | None = None  # the number of values in a list, if it is fixed
    on: str | None = None  # what makes a switch true
    off: str | None = None
    command: str | None = None  # the subcommand that it belongs to
    reads_json: bool = False
    names: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.names = {plain_name(each) for each in (self.dest, *self.spellings)}

    @property
    def label(self) -> str:
        return max(self.spellings, key=len, default=self.dest)

    @property
    def may_take_dict(self) -> bool:
        """Whether nothing in its declaration speaks against a dict written as text."""
        is_word = isinstance(self.default, str) and self.default[:1] not in ("", "{")
        is_text = self.form == "value" and self.type in (None, "str")
        return bool(self.spellings) and is_text and not self.choices and not is_word

    def parameter(self, name: str) -> Parameter:
        has_default = not self.required and self.default is not UNKNOWN
        default = list(self.default) if isinstance(self.default, tuple) else self.default
        return Parameter(
            name=name,
            required=self.required,
            default=spell(default) if has_default else None,
            type="bool" if self.type == "truthy" else self.type,
            choices=self.choices and [spell(each) or str(each) for each in self.choices],
            help=self.help,
        )

    def recipe(self) -> dict[str, Any]:
        """Return what `remote.programs.passing.flags` needs to pass a value."""
        if self.form == "switch":
            return {"form": "switch", "on": self.on, "off": self.off}
        kind = "json" if self.reads_json else self.type
        return {"form": self.form, "flag": self.spellings and self.label, "type": kind}

    def check(self, name: str, value: Any) -> None:
        if problem := self._problem(value):
            raise InvalidSweep(f"{name}={spell(value)}: {self.label} {problem}", f"grid.{name}")

    def _problem(self, value: Any) -> str | None:
        if value is None:
            return "is required, so it cannot be left out." if self.required else None
        if self.form == "switch":
            if value not in (True, False):
                return "is a switch. Give it true or false."
            if not (self.on if value else self.off) and self.default is bool(not value):
                return f"is {spell(self.default)} whether or not it is given. Change its default."
            return None
        is_many = isinstance(value, list | tuple)
        items = list(value) if is_many and self.form != "value" else [value]
        if self.count is not None and len(items) != self.count:
            return f"takes {self.count} values. Give them as one list, such as [1,2]."
        return next(filter(None, map(self._item_problem, items)), None)

    def _item_problem(self, item: Any) -> str | None:
        wanted = "bool" if self.type == "truthy" else self.type
        if wanted in _TYPE_WORDS and not _fits(item, wanted):
            return f"takes {_TYPE_WORDS[wanted]}."
        if self.choices and item not in self.choices:
            texts = [str(each) for each in self.choices]
            if str(item) not in texts:
                return f"takes one of {', '.join(texts)}.{suggest(str(item), texts)}"
        return None


def _fits(item: Any, wanted: str) -> bool:
    if wanted == "bool":
        return item in (True, False)
    if isinstance(item, float):
        return wanted == "float" or item.is_integer()
    try:
        (int if wanted == "int" else float)(str(item))
    except ValueError:
        return False
    return True
