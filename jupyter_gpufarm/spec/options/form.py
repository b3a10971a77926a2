"""A launch as it is typed into a form, a magic or a terminal: every value is text."""

import re
from typing import Any

from pydantic import BaseModel

from ...errors import InvalidSweep
from ..grid.configurations import TABLE, Grid, axis_key, names_of, show
from ..grid.grammar import parse_values, spell
from ..grid.ranges import collect_axes
from .launch_options import OPTIONS
from .metric_options import read_metrics
from .requirements import split_requirements

_QUOTED = re.compile(r"""(["'])((?:(?!\1)[^\\]|\\.)*)\1""", re.DOTALL)


class Form(BaseModel, extra="forbid"):
    """The text of each field. Blank text means that the default applies."""

    grid: dict[str, str] = {}  # parameter, or "a,b" for a pair, to its values in the value grammar
    options: dict[str, str] = {}  # "seeds", "profile", "maximize", ..., and "grid" for a table

    def read(self) -> tuple[dict[Any, Any], dict[str, Any]]:
        """The grid and the options as `launch` takes them. A table is in the grid, as `TABLE`."""
        options = {k: _option(k, v.strip()) for k, v in self.options.items() if v.strip()}
        grid: dict[Any, Any] = {TABLE: options.pop("grid")} if "grid" in options else {}
        typed = {name: text for name, text in self.grid.items() if text.strip()}
        grid |= collect_axes((axis_key(k), _values(v, f"grid.{k}")) for k, v in typed.items())
        return grid, options


def filled(grid: Grid, options: dict[str, Any]) -> Form:
    """Write a grid and options as a form. Rows with gaps have no text, and are left out."""
    form = Form(options={name: _text(name, value) for name, value in options.items()})
    for axis in grid:
        names = names_of(axis)
        if all(len(row) == len(names) for row in axis):
            rows = [",".join(show(row[name]) for name in names) for row in axis]
            form.grid[",".join(names)] = ",".join(f"({r})" if names[1:] else r for r in rows)
    return form


def unquoted(word: str) -> str:
    return quoted[2] if (quoted := _QUOTED.fullmatch(word)) else word


def _values(text: str, field: str) -> list[Any]:
    try:
        return parse_values(text)
    except InvalidSweep as error:
        raise InvalidSweep(f"{field.removeprefix('grid.')}: {error}", field) from None


def _option(name: str, text: str) -> Any:
    if name == "seeds":
        seeds = _values(text, name)
        # A lone number is a count and a lone list is the seeds.
        return seeds[0] if len(seeds) == 1 and (text.isdigit() or text[0] in "[-") else seeds
    if name == "pip":
        return [unquoted(item) for item in split_requirements(text)]
    if name == "metrics":
        try:
            return read_metrics([item for line in text.splitlines() for item in _metrics(line)])
        except ValueError as error:
            raise InvalidSweep(f"metrics: {error}.", name) from None
    if name == "env":
        return _variables(text)
    return _names(text) if name in OPTIONS and OPTIONS[name].is_list else text


def _names(text: str) -> list[str]:
    return [unquoted(item.strip()) for item in re.split("[,\n]", text) if item.strip()]


def _metrics(line: str) -> list[str | dict[str, str]]:
    """A line holds names of variables, and may end with one name=pattern."""
    before, equals, pattern = line.partition("=")
    if not equals:
        return [*_names(line)]
    if pattern == unquoted(pattern) and re.search(r"\),\s*[\w/]+(=.*\(|$)", pattern):
        raise InvalidSweep(
            "metrics takes one name=pattern at a time, and nothing after it: repeat the option, "
            "or give each a line. Quote the pattern if this is one.",
            "metrics",
        )
    variables, _, name = before.rpartition(",")
    return [*_names(variables), {name.strip(): unquoted(pattern)}]


def _variables(text: str) -> dict[str, str]:
    variables = {}
    for line in filter(str.strip, text.splitlines()):
        name, equals, value = line.partition("=")
        if not equals:
            raise InvalidSweep(f"env takes NAME=value, not {line}.", "env")
        variables[name.strip()] = unquoted(value)
    return variables


def _quoted_if_needed(text: str) -> str:
    """Quote text if reading it back would strip its own quotes or spaces."""
    quote = "'" if '"' in text else '"'
    is_safe = text == unquoted(text.strip()) and ")," not in text
    return text if is_safe or quote in text else quote + text + quote


def _text(name: str, value: Any) -> str:
    if name == "seeds":
        return str(len(value)) if value == list(range(len(value))) else str(spell(value))
    if OPTIONS[name].is_switch:
        return str(spell(value))
    if isinstance(value, dict):
        return "\n".join(
            k if v is None else f"{k}={_quoted_if_needed(v)}" for k, v in value.items()
        )
    if isinstance(value, list):
        return ", ".join(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
