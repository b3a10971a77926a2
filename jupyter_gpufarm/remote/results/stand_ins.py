"""Says how to rebuild an array from the file that it has already, so that it is stored once."""

import operator
from dataclasses import dataclass
from typing import Any

from . import arrays, restoring

_LARGE = 1 << 12  # bytes


@dataclass(eq=False)
class Call:
    """Unpickles as what `function(*arguments)` returns."""

    function: Any
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class StandIns:
    """What a pickle holds in the place of some objects. It keeps them alive, so ids stay unique."""

    def __init__(self) -> None:
        self.by_id: dict[int, Call] = {}
        self._by_sample: dict[tuple[Any, ...], list[tuple[Any, Call]]] = {}
        self._alive: list[Any] = []

    def replace(self, value: Any, function: Any, *arguments: Any) -> None:
        self.by_id[id(value)] = Call(function, arguments)
        self._alive.append(value)

    def add_stored(self, kind: str, name: str, array: Any, value: Any = None) -> None:
        """Note that `array` is stored under `name`, and that it was made from `value`."""
        stored = Call(restoring.stored, (kind, name))
        if array.nbytes >= _LARGE:
            for form, call in ((array, stored), (array.T, Call(getattr, (stored, "T")))):
                self._by_sample.setdefault(_sample(form), []).append((form, call))
        self._convert(value, array, stored)

    def for_array(self, array: Any) -> Call | None:
        """Find a NumPy array by its content, as inside a DataArray or a DataFrame."""
        if array.nbytes < _LARGE or not self._by_sample or array.dtype.hasobject:
            return None
        for known, call in self._by_sample.get(_sample(array), ()):
            is_same = known.__array_interface__ == array.__array_interface__
            if is_same or known.tobytes() == array.tobytes():
                return call
        if array.ndim == 2 and _sample(array[0]) in self._by_sample:  # columns of a DataFrame
            return Call(restoring.rows, (list(array),))
        return None

    def _convert(self, value: Any, array: Any, stored: Call) -> None:
        library, name = arrays.library_of(value), type(value).__name__
        if (library, name) in (("numpy", "ndarray"), ("numpy", "memmap"), ("dask", "Array")):
            if value.dtype == array.dtype:
                self.replace(value, restoring.same, stored)
        elif library == "cupy":
            self.replace(value, restoring.same, stored)
        elif name in ("Tensor", "ArrayImpl", "EagerTensor") and library in _TENSORS:
            self.replace(value, restoring.tensor, library, stored, value.dtype)
        elif name == "MaskedArray" and array.nbytes >= _LARGE and value.dtype.kind == "f":
            parts = value.mask, value.dtype, value.fill_value
            self.replace(value, restoring.masked_array, stored, *parts)
        elif type(value) is list and array.nbytes >= _LARGE:
            if _holds_only(value, _PYTHON_TYPES.get(array.dtype.kind)):
                self.replace(value, operator.methodcaller("tolist"), stored)
            elif array.ndim > 1:
                for index, item in enumerate(value):
                    self._convert(item, array[index], Call(operator.getitem, (stored, index)))


_TENSORS = ("torch", "jax", "jaxlib", "tensorflow")
_PYTHON_TYPES = {"b": bool, "i": int, "f": float, "U": str}


def _holds_only(value: Any, kind: type | None) -> bool:
    if type(value) is list:
        return all(_holds_only(item, kind) for item in value)
    return type(value) is kind


def _sample(array: Any) -> tuple[Any, ...]:
    return array.shape, array.dtype, array.flat[:: array.size // 16 + 1].tobytes()
