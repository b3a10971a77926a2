"""Turns what the code returned into a trial's metrics and result, for `trial_main`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import values
from ..job import Outcome
from ..trial.masking import Mask
from .metrics import Metrics

_SCALARS = (bool, int, float, str, type(None))
_OF_NUMPY = ("bool", "bool_", "int32", "int64", "float16", "float32", "float64")
_DEEPEST = 5


def collect(
    value: Any, outputs: str, outcome: Outcome, mask: Mask | None = None, is_call: bool = False
) -> None:
    """Add `value` to `outcome`. Never raises: the training is done, and worth keeping.

    The value of a call is in no table, so it is only pickled.
    """
    if value is None or (not is_call and _is_plain(value, 0)):
        metrics = Metrics(outcome)
        metrics.add((), value)
        if not metrics.has_objects:
            outcome.result = {"json": values.encode(value)}
            if dtypes := list(_dtypes(value, [])):
                outcome.result["dtypes"] = dtypes
            return
        outcome.metrics.clear()
    try:
        from .objects import Objects  # not in the template, where it would slow every fork
    except Exception as error:  # a file of the user's may hide a module of Python's
        Metrics(outcome).add((), value)
        outcome.result = {"lost": f"a module could not be imported ({error})"}
        outcome.warnings.append(f"Only the returned numbers were kept: {outcome.result['lost']}.")
        return
    objects = Objects(outcome, Path(outputs), mask or Mask())
    (objects.keep_pickle if is_call else objects.keep)(value)


def _is_plain(value: Any, depth: int) -> bool:
    """Say whether `value` is made of dicts and the scalars of Python and NumPy."""
    if type(value) is dict and depth < _DEEPEST:
        return all(type(key) is str and _is_plain(item, depth + 1) for key, item in value.items())
    kind = type(value)
    return kind in _SCALARS or (kind.__module__ == "numpy" and kind.__name__ in _OF_NUMPY)


def _dtypes(value: Any, keys: list[str]) -> Iterator[tuple[list[str], str]]:
    """Yield the keys that lead to each NumPy scalar, and its type."""
    if type(value) is dict:
        for key, item in value.items():
            yield from _dtypes(item, [*keys, key])
    elif type(value) not in _SCALARS:
        yield keys, value.dtype.name
