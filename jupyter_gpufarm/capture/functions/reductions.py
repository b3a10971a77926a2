"""Pickle's reductions: a function to call on the worker, its arguments and a state."""

from dataclasses import dataclass
from typing import Any

Reduction = tuple[Any, ...]


@dataclass(eq=False)
class Call:
    """Stands for what `function(*arguments)` returns on the worker."""

    function: Any
    arguments: tuple[Any, ...] = ()

    def __reduce__(self) -> Reduction:
        return self.function, self.arguments


class Unsendable(Exception):
    """An object cannot be sent to a worker. `ObjectGraph` adds the variable's name to this."""

    def __init__(self, what: str, way_out: str) -> None:
        super().__init__(what)
        self.what, self.way_out = what, way_out


def default_reduction(value: Any) -> Any:
    """Take `value` apart as pickle would. fsspec's caches hide their `__reduce_ex__`."""
    return value.__reduce_ex__(5) if hasattr(value, "__reduce_ex__") else value.__reduce__()
