"""Sorts what a function returned into metrics, arrays and warnings, for `trial_main`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import values
from ..job import Outcome
from . import returned_arrays, scalars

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
        elif (array := returned_arrays.convert(value)) is not None and array.ndim:
            saved[name] = returned_arrays.save(array, name, Path(self._outputs))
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
