"""Walks a returned value, and makes a metric of each number or text, under its dotted name."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from .. import values
from ..job import Outcome
from ..trial import scalars

Key = tuple[str, ...]

# Each name becomes a column of the table, and travels in one message.
MOST_NAMES = 1000
_LONGEST_TEXT = 10_000
_DEEPEST = 10
_MOST_WARNINGS = 10


class Metrics:
    """Adds the metrics to an outcome. `Objects` extends it to all that is no scalar."""

    def __init__(self, outcome: Outcome) -> None:
        self.has_objects = False  # whether anything was neither a metric nor an array
        self._outcome = outcome

    def add(self, path: Key, value: Any) -> None:
        try:
            if value is not None:
                self._add(path, value)
        except Exception as error:
            self._skip(path, scalars.text(f"{type(error).__name__}: {error}")[:200].rstrip("."))

    def _add(self, path: Key, value: Any) -> None:
        parts = None if type(value) in (int, float) else _named_parts(value)
        if parts is not None:
            self._add_parts(path, parts)
        # An array of one element stays an array: in the next trial it may have two.
        elif getattr(value, "shape", ()) or (scalar := scalars.plain(value)) is None:
            self._add_other(path, value)
        elif isinstance(scalar, str) and len(scalar) > _LONGEST_TEXT:
            self._skip(path, f"it is text of over {_LONGEST_TEXT:,} characters")
        elif self._has_room(path):
            self._outcome.metrics[name_of(path)] = values.encode(scalar)

    def _add_parts(self, path: Key, parts: Iterable[tuple[Any, Any]]) -> None:
        if len(path) >= _DEEPEST:
            self._skip(path, "it is nested too deeply")
            return
        for key, part in parts:
            self.add((*path, scalars.text(key)), part)

    def _add_other(self, path: Key, value: Any) -> None:
        self.has_objects = True

    def _has_room(self, path: Key) -> bool:
        metrics, saved = self._outcome.metrics, self._outcome.arrays
        if name_of(path) in metrics or name_of(path) in saved:
            self._skip(path, "another value has the same name")
        elif len(metrics) + len(saved) >= MOST_NAMES:
            self.has_objects = True
            self._warn(
                f"Only the first {MOST_NAMES:,} returned values are in the tables. Use an array."
            )
        else:
            return True
        return False

    def _skip(self, path: Key, reason: str) -> None:
        self.has_objects = True
        self._warn(
            f"The returned '{name_of(path)}' is not in the tables or in to_xarray(): {reason}. "
            "Look for it in the trial's result()."
        )

    def _warn(self, text: str) -> None:
        warnings = self._outcome.warnings
        if text not in warnings and len(warnings) < _MOST_WARNINGS:
            warnings.append(text)


def name_of(path: Key) -> str:
    return ".".join(path) or "value"


def _named_parts(value: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return zip(value._fields, value, strict=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    return None
