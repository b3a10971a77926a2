"""Tells when a result is only that of the last of several models, as in a loop over folds."""

import bisect
import math
from typing import Any


def count(points: list[tuple[int, float]], starts: list[int], final: Any) -> int:
    """Count the models that have points on a curve, or give 0 if the result covers them all.

    Each point is a position and a value, and `starts` has the position at which each model began.
    `final` is the trial's result, or None if that is the last point.
    """
    starts, by_model = sorted(starts), dict[int, list[float]]()
    for position, value in points:
        by_model.setdefault(bisect.bisect_right(starts, position), []).append(value)
    if len(by_model) < 2:
        return 0
    *earlier, last = by_model.values()
    if isinstance(final, int | float) and not any(_is_near(final, value) for value in last):
        return 0  # the code has worked out a result of its own
    for pick in (lambda curve: curve[-1], min, max) if len(last) > 1 else ():
        results = [pick(curve) for curve in (*earlier, last[:-1])]
        if _is_near(last[-1], sum(results) / len(results)):
            return 0  # the last point is the mean over the models
    return len(by_model)


def _is_near(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-3)  # printed values are rounded
