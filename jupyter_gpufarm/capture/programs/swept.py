"""Lists the values that a grid gives each parameter, for the readers."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NoReturn

from ...errors import InvalidSweep
from ...remote import values
from ...spec.grid.configurations import Grid

Swept = dict[str, list[Any]]


def swept_values(grid: Grid, takes_objects: bool = False) -> Swept:
    """Return each name's values. With `takes_objects`, a Python object stays as its label."""
    swept: Swept = {}
    for name, data in (item for axis in grid for row in axis for item in row.items()):
        value = values.decode(data, _Label if takes_objects else partial(_refuse_object, name))
        if isinstance(value, str) and "\0" in value and not takes_objects:
            problem = f"A value of '{name}' has a NUL character. Remove it."
            raise InvalidSweep(problem, f"grid.{name}")
        swept.setdefault(name, []).append(value)
    return swept


class _Label(str):
    """The label of a Python object in a function's grid."""


def texts_in(value: Any) -> Iterator[str]:
    """Yield the texts in a value, however deep in its lists and dicts."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def objects_in(given: list[Any]) -> list[str]:
    """Return the labels of the Python objects among the values of a name."""
    return [text for text in texts_in(given) if isinstance(text, _Label)]


def check_writable(swept: Swept, names: Iterable[str]) -> None:
    for name in names:
        for label in objects_in(swept[name]):
            _refuse_object(name, label, "a config cannot hold")


def _refuse_object(name: str, label: str, why: str = "only a function can take") -> NoReturn:
    raise InvalidSweep(
        f"{name}={label} is a Python object, which {why}. Sweep over numbers or text, and look the "
        "object up in the code.",
        f"grid.{name}",
    )
