"""Turns what the code returned into a trial's metrics and result, for `trial_main`."""

from pathlib import Path
from typing import Any

from .. import values
from ..job import Outcome
from ..trial.masking import Mask
from .metrics import Metrics

_SCALARS = (bool, int, float, str, type(None))
_DEEPEST = 5


def collect(value: Any, outputs: str, outcome: Outcome, mask: Mask | None = None) -> None:
    """Add `value` to `outcome`. Never raises: the training is done, and worth keeping."""
    if _is_plain(value, 0):
        metrics = Metrics(outcome)
        metrics.add((), value)
        if not metrics.has_objects:
            outcome.result = {"json": values.encode(value)}
            return
        outcome.metrics.clear()
    from .objects import Objects  # not in the template, where it would slow every fork

    Objects(outcome, Path(outputs), mask or Mask()).keep(value)


def _is_plain(value: Any, depth: int) -> bool:
    """Say whether `value` is made of dicts and Python's own scalars, which JSON gives back."""
    if type(value) is dict and depth < _DEEPEST:
        return all(type(key) is str and _is_plain(item, depth + 1) for key, item in value.items())
    return type(value) in _SCALARS
