"""The values that a grid gives each parameter of a program."""

from __future__ import annotations

from typing import Any, NoReturn

from ...errors import InvalidSweep
from ...remote import values
from ...spec.code import Signature
from ...spec.grid import Grid
from ...spec.planning import no_parameter

Swept = dict[str, list[Any]]


def swept_values(grid: Grid) -> Swept:
    swept: Swept = {}
    for name, data in (item for axis in grid for row in axis for item in row.items()):
        swept.setdefault(name, []).append(_plain(name, data))
    return swept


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


def check_known(signature: Signature, swept: Swept) -> None:
    """A name that reached nothing would give equal trials under different labels."""
    known = [parameter.name for parameter in signature.parameters]
    for name in swept:
        if name not in known and name != "seed" and not signature.takes_any:
            raise no_parameter(signature.name, name, known)
