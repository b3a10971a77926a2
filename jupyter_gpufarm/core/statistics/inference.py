"""The few tests and intervals that rankings and races rest on."""

import functools
import math
from collections.abc import Sequence
from typing import Any

LEVEL = 0.05


@functools.cache
def special() -> Any:
    """Import SciPy's special functions, which is slow and only needed from the second seed on."""
    import scipy.special

    return scipy.special


def mean(found: Sequence[float]) -> float:
    try:
        return math.fsum(found) / len(found)
    except OverflowError:
        return math.fsum(value / len(found) for value in found)


def deviation(found: Sequence[float]) -> float:
    middle = mean(found)
    return math.hypot(*(value - middle for value in found)) / math.sqrt(len(found) - 1)


@functools.cache
def t_quantile(freedom: int) -> float:
    return float(special().stdtrit(freedom, 1 - LEVEL / 2))


def t_tail(gap: float, error: float, freedom: int) -> float:
    """Give the one-sided p-value of a `gap` (zero or more) with this standard error."""
    if not gap or not math.isfinite(error):
        return 0.5
    return float(special().stdtr(freedom, -gap / error)) if error else 0.0


def paired_p(differences: Sequence[float]) -> float:
    """Give the p-value of the two-sided paired t-test."""
    if not all(map(math.isfinite, differences)):
        return 1.0
    error = deviation(differences) / math.sqrt(len(differences))
    return 2 * t_tail(abs(mean(differences)), error, len(differences) - 1)


def holm(p_values: dict[int, float], family: int) -> dict[int, float]:
    """Correct for `family` comparisons by Holm's method. Those not made count as p = 1."""
    corrected, highest = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[key] = highest = min(1.0, max(highest, p_values[key] * (family - rank)))
    return corrected
