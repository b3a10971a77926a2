"""Sorts what a function returned into metrics, arrays and warnings, for `trial_main`."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import values
from ..job import Outcome
from . import scalars

# Each name becomes a column of the table, and travels in one message.
_MOST_NAMES = 1000
_LONGEST_TEXT = 10_000
_DEEPEST = 10
_MOST_WARNINGS = 10
_WAY_OUT = "Return numbers, text or arrays, and save anything else under gf.trial().output_dir."


def collect(value: Any, outputs: str, outcome: Outcome) -> None:
    """Add `value` to `outcome`. Never raises: the training is done, and worth keeping."""
    _Collector(outputs, outcome).add((), value)
    if type(value) is tuple and outcome.arrays:
        outcome.warnings.append(
            "The function returned a tuple, which was stored as one array. To rank by its parts, "
            'name them: return {"loss": loss, "accuracy": accuracy}.'
        )


class _Collector:
    """Walks a returned value, and stores each leaf under its dotted name."""

    def __init__(self, outputs: str, outcome: Outcome) -> None:
        self._outputs = outputs
        self._outcome = outcome

    def add(self, path: tuple[str, ...], value: Any) -> None:
        name = ".".join(path) or "value"
        try:
            if value is None:
                return
            if type(value).__module__ == "dask.delayed":
                value = value.compute()
            parts = None if type(value) in (int, float) else _named_parts(value, bool(path))
            if parts is None:
                self._store(name, value)
            elif len(path) >= _DEEPEST:
                self._skip(name, "it is nested too deeply")
            else:
                for key, part in parts:
                    self.add((*path, scalars.text(key)), part)
        except Exception as error:
            self._skip(name, scalars.text(f"{type(error).__name__}: {error}")[:200].rstrip("."))

    def _store(self, name: str, value: Any) -> None:
        metrics, saved = self._outcome.metrics, self._outcome.arrays
        if name in metrics or name in saved:
            self._skip(name, "another value has the same name")
        elif len(metrics) + len(saved) >= _MOST_NAMES:
            self._warn(f"Only the first {_MOST_NAMES:,} returned values were kept. Use an array.")
        # An array of one element stays an array: in the next trial it may have two.
        elif not getattr(value, "shape", ()) and (scalar := scalars.plain(value)) is not None:
            if isinstance(scalar, str) and len(scalar) > _LONGEST_TEXT:
                self._skip(name, f"it is text of over {_LONGEST_TEXT:,} characters")
            else:
                metrics[name] = values.encode(scalar)
        elif (array := _as_array(value)) is not None and array.ndim:
            saved[name] = _save(array, name, Path(self._outputs))
        else:
            self._skip(name, f"it is {scalars.describe(value)}")

    def _skip(self, name: str, reason: str) -> None:
        self._warn(f"The returned '{name}' was not kept: {reason}. {_WAY_OUT}")

    def _warn(self, text: str) -> None:
        warnings = self._outcome.warnings
        if text not in warnings and len(warnings) < _MOST_WARNINGS:
            warnings.append(text)


def _named_parts(value: Any, nested: bool) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return zip(value._fields, value, strict=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    if type(value).__name__ == "Series" and hasattr(value, "index"):
        # One that is indexed by time or position is a column of predictions, not a row of metrics.
        labelled = all(isinstance(key, str) for key in value.index)
        if len(value) <= _MOST_NAMES and (labelled or not nested):
            return list(value.items())
    return None


def _as_array(value: Any) -> Any:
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


def _save(array: Any, name: str, outputs: Path) -> str:
    """Write `array` as a .npy file under `outputs`, and return its path from there."""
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


def _array_item(item: Any) -> Any:
    scalar = None if getattr(item, "shape", ()) else scalars.plain(item)
    return _as_array(item) if scalar is None else scalar


def _on_host(value: Any) -> Any:
    if hasattr(value, "detach") and hasattr(value, "cpu"):  # PyTorch
        value = value.detach().cpu()
        if re.search("bfloat16|float8", str(value.dtype)):  # NumPy has no such types
            value = value.float()
        return value.resolve_conj().resolve_neg().numpy()
    if type(value).__module__.startswith("cupy"):
        return value.get()
    return value
