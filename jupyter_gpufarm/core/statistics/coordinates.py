"""Places the configurations of a search on the axes of a parallel-coordinates chart."""

import math

from ...spec.api.chart_models import Coordinate
from ...spec.grid import space
from ...spec.grid.configurations import show
from ...spec.grid.distributions import Distribution
from ..sweep import Sweep

_TICKS = 12
_APART = 0.09  # the least part of an axis between two ticks


def coordinates(sweep: Sweep, count: int) -> list[Coordinate]:
    """Place the first `count` configurations."""
    return [
        Coordinate(
            name=each.key,
            ticks=_ticks(each),
            places=[round(place, 4) for place in each.places_of(sweep.configs[:count])],
            continuous=each.range is not None,
        )
        for each in (space.dimensions(sweep.grid) if sweep.samples else ())
    ]


def _ticks(dimension: space.Dimension) -> list[tuple[float, str]]:
    if found := dimension.range:
        return [(found.place_of(value), f"{value:.12g}") for value in _marked(found)]
    rows = list(enumerate(dimension.rows))[:: math.ceil(len(dimension.rows) / _TICKS)]
    return [(dimension.middle(index), ",".join(map(show, row.values()))) for index, row in rows]


def _marked(found: Distribution) -> list[float]:
    """Choose the ends of a bounded range, and round values between them that are well apart."""
    low, high = map(found.at, (0, 1) if found.is_bounded else (0.005, 0.995))
    marked = list(dict.fromkeys([low, high])) if found.is_bounded or low == high else []
    for value in _round_values(low, high, found) if low < high else ():
        place = found.place_of(value)
        if low <= value <= high and all(abs(place - found.place_of(v)) >= _APART for v in marked):
            marked.append(value)
    return sorted(marked)


def _round_values(low: float, high: float, found: Distribution) -> list[float]:
    if found.is_log and low > 0 and (decades := math.log10(high / low)) >= 0.7:
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        powers = range(first, last + 1, math.ceil(decades / 8))
        digits = (1, 2, 5) if decades < 2.5 else (1,)
        return [float(f"{digit}e{power}") for digit in digits for power in powers]
    least = max((high - low) / 6, found.step or 0)
    power = math.floor(math.log10(least))
    step = next(size for digit in (1, 2, 5, 10) if (size := float(f"{digit}e{power}")) >= least)
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
