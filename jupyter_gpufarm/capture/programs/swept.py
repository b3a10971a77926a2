"""The values that a grid gives each parameter of a program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from ...errors import InvalidSweep
from ...remote import values
from ...spec.grid.configurations import Grid

Swept = dict[str, list[Any]]


def swept_values(grid: Grid, takes_objects: bool = False) -> Swept:
    """Return each name's values. With `takes_objects`, a Python object stays as its label."""
    swept: Swept = {}
    for name, data in (item for axis in grid for row in axis for item in row.items()):
        swept.setdefault(name, []).append(
            values.decode(data, _Label) if takes_objects else _plain(name, data)
        )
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
            raise InvalidSweep(
                f"{name}={label} is a Python object, which a config cannot hold. Sweep over "
                "numbers or text, and look the object up in the code.",
                f"grid.{name}",
            )


def _plain(name: str, data: Any) -> Any:
    def refuse(label: str) -> NoReturn:
        raise InvalidSweep(
            f"{name}={label} is a Python object, which only a function can take. Sweep over "
            "numbers or text, and look the object up in the code.",
            f"grid.{name}",
        )

    value = values.decode(data, refuse)
    if isinstance(value, str) and "\0" in value:
        raise InvalidSweep(f"A value of '{name}' has a NUL character. Remove it.", f"grid.{name}")
    return value
