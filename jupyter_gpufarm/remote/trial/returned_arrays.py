"""Saves returned arrays of any library as .npy files, which can be read without unpickling."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Any

from . import scalars


def convert(value: Any) -> Any:
    """Return a NumPy array that needs no pickle, or None if `value` cannot become one."""
    sequence = isinstance(value, list | tuple | range)
    if hasattr(value, "columns") or not (sequence or hasattr(value, "__array__")):
        return None  # a table would lose its labels
    import numpy

    if sequence:
        parts = [_part(item) for item in value]
        if any(part is None for part in parts):
            return None
        if len({getattr(part, "shape", ()) for part in parts}) > 1:
            return None
        array = numpy.array(parts)
        mixed = array.dtype.kind == "U" and not all(isinstance(part, str) for part in parts)
        return None if mixed or array.dtype.hasobject else array
    if isinstance(value, numpy.ma.MaskedArray) and value.dtype.kind in "biuf":
        value = numpy.where(numpy.ma.getmaskarray(value), numpy.nan, value.data)
    array = numpy.asarray(_on_host(value))
    if array.dtype.kind == "V" and "float" in array.dtype.name:  # bfloat16 of JAX or TensorFlow
        array = array.astype("float32")
    return None if array.dtype.hasobject else array


def save(array: Any, name: str, outputs: Path) -> str:
    """Write `array` under `outputs`, and give its path from there."""
    import numpy

    folder = outputs / "returned"
    folder.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:100].strip(".-") or "array"
    taken = {path.name.lower() for path in folder.iterdir()}  # some disks ignore case
    names = (f"{stem}.npy" if n == 1 else f"{stem}-{n}.npy" for n in itertools.count(1))
    path = folder / next(name for name in names if name.lower() not in taken)
    try:
        numpy.save(path, array, allow_pickle=False)
    except Exception:
        path.unlink(missing_ok=True)
        raise
    return f"returned/{path.name}"


def _part(item: Any) -> Any:
    scalar = None if getattr(item, "shape", ()) else scalars.plain(item)
    return convert(item) if scalar is None else scalar


def _on_host(value: Any) -> Any:
    if hasattr(value, "detach") and hasattr(value, "cpu"):  # PyTorch
        value = value.detach().cpu()
        if re.search("bfloat16|float8", str(value.dtype)):  # NumPy has no such types
            value = value.float()
        return value.resolve_conj().resolve_neg().numpy()
    if type(value).__module__.startswith("cupy"):
        return value.get()
    return value
