"""Putting what each trial gave into one array, with gaps for what is missing."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import psutil

from ...errors import GpuFarmError

Array = np.ndarray[Any, Any]
Place = tuple[int, ...]


def texts(items: Iterable[Any]) -> Array:
    """Make an array of text of any length. NULs are replaced, since HDF5 ends a text at one."""
    return np.array([str(item).replace("\0", "\ufffd") for item in items], dtype=object)


def measured(items: Sequence[Any]) -> Array:
    """The values of a metric: numbers, unless one of them is text or too long a whole number."""
    if any(isinstance(item, str) or (type(item) is int and abs(item) >= 2**63) for item in items):
        return texts(items)
    return np.array(items)


def scatter(name: str, shape: Place, places: Sequence[Place], items: Array) -> Array:
    """Put `items` at their `places`, which are distinct, in a new array."""
    block = blank(name, shape, items.dtype, whole=len(places) == math.prod(shape))
    if places:
        block[tuple(np.array(places).T)] = items
    return block


def stack(name: str, shape: Place, arrays: dict[Place, Array]) -> tuple[Array, Array | None]:
    """Pad the arrays to one shape and join them. If their shapes differed, return those too."""
    converted, dtype = common(list(arrays.values()))
    arrays = dict(zip(arrays, converted, strict=True))
    rank = max(array.ndim for array in arrays.values())
    sizes = {place: a.shape + (1,) * (rank - a.ndim) for place, a in arrays.items()}
    ragged = len(set(sizes.values())) > 1
    largest = tuple(max(lengths) for lengths in zip(*sizes.values(), strict=True))
    block = blank(name, shape + largest, dtype, not ragged and len(arrays) == math.prod(shape))
    lengths = np.zeros((*shape, rank), dtype="int64")
    for place, size in sizes.items():
        block[place + tuple(map(slice, size))] = arrays[place].reshape(size)
        lengths[place] = size
    return block, lengths if ragged else None


def common(arrays: list[Array], keeps_dates: bool = False) -> tuple[list[Array], np.dtype[Any]]:
    """Find a type that holds all the arrays. They become text if no other does.

    So do the dates of cftime, which has no value for a gap, unless it `keeps_dates`.
    """
    kinds = {"number" if a.dtype.kind in "biuf" else a.dtype.kind for a in arrays}
    are_dates = keeps_dates and all(map(is_cftime, arrays))
    if kinds not in ({"number"}, {"M"}, {"m"}) and not are_dates:
        arrays = list(map(_as_text, arrays))
    dtype = np.result_type(*{array.dtype for array in arrays}).newbyteorder("=")
    if dtype.kind == "f":  # netCDF has neither halves nor long doubles
        dtype = np.dtype("float32" if dtype.itemsize <= 4 else "float64")
    return arrays, dtype


def is_cftime(array: Array) -> bool:
    return array.dtype == object and array.size > 0 and hasattr(array.flat[0], "calendar")


def _as_text(array: Array) -> Array:
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="replace")
    return texts(array.flat).reshape(array.shape)


def blank(name: str, shape: Place, dtype: np.dtype[Any], whole: bool) -> Array:
    """Make an array of gaps. If it will be filled `whole`, it may keep a type that has no NaN."""
    if dtype.kind in "biu" and not whole:  # they have no NaN
        dtype = np.result_type(dtype, "float32")
    size, free = math.prod(shape) * dtype.itemsize, psutil.virtual_memory().available
    if size > free:
        raise GpuFarmError(
            f"'{name}' would take {size / 1e9:,.1f} GB as one array of shape {shape}, and "
            f"{free / 1e9:,.1f} GB are free. Use history(), or each trial's outputs()."
        )
    return np.full(shape, {"O": "", "f": np.nan, "M": "NaT", "m": "NaT"}.get(dtype.kind, 0), dtype)
