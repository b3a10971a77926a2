"""Converts the arrays of any library to NumPy's, and stores them without pickle."""

import itertools
import re
from pathlib import Path
from typing import Any

from ..trial import scalars
from ..trial.masking import Mask


def as_array(value: Any) -> Any:
    """Return a NumPy array that needs no pickle, or None if `value` cannot become one."""
    sequence = isinstance(value, list | tuple | range)
    if hasattr(value, "columns") or not (sequence or hasattr(value, "__array__")):
        return None  # a table would lose its labels
    import numpy

    if sequence:
        parts = [_array_item(item) for item in value]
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


def save(array: Any, name: str, outputs: Path, mask: Mask) -> str:
    """Write `array` as a .npy file under `outputs`, and return its path from there."""
    import numpy

    folder = outputs / "returned"
    folder.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:100].strip(".-") or "array"
    taken = {path.name.lower() for path in folder.iterdir()}  # some disks ignore case
    names = (f"{stem}.npy" if n == 1 else f"{stem}-{n}.npy" for n in itertools.count(1))
    path = folder / next(name for name in names if name.lower() not in taken)
    try:
        numpy.save(path, masked(array, mask), allow_pickle=False)
    except Exception:
        path.unlink(missing_ok=True)
        raise
    return f"returned/{path.name}"


def masked(array: Any, mask: Mask) -> Any:
    """Mask the secrets in an array of text."""
    import numpy

    if not (mask.secrets and array.dtype.kind in "SU" and array.nbytes):
        return array
    return numpy.frombuffer(mask.data(array.tobytes()), array.dtype).reshape(array.shape)


def library_of(value: Any) -> str:
    return str(type(value).__module__).partition(".")[0]


def _array_item(item: Any) -> Any:
    scalar = None if getattr(item, "shape", ()) else scalars.plain(item)
    return as_array(item) if scalar is None else scalar


def _on_host(value: Any) -> Any:
    if hasattr(value, "detach") and hasattr(value, "cpu"):  # PyTorch
        value = value.detach().cpu()
        if re.search("bfloat16|float8", str(value.dtype)):  # NumPy has no such types
            value = value.float()
        return value.resolve_conj().resolve_neg().numpy()
    return value.get() if library_of(value) == "cupy" else value
