"""Places the configurations of a search on the axes of a parallel-coordinates chart."""

import math

from ...spec.api.chart_models import Coordinate
from ...spec.grid import space
from ...spec.grid.configurations import show
from ..sweep import Sweep

_TICKS = 12


def coordinates(sweep: Sweep, count: int) -> list[Coordinate]:
    """Place the first `count` configurations."""
    return [
        Coordinate(
            name=each.key,
            ticks=_ticks(each),
            places=[round(place, 4) for place in each.places_of(sweep.configs[:count])],
        )
        for each in (space.dimensions(sweep.grid) if sweep.samples else ())
    ]


def _ticks(dimension: space.Dimension) -> list[tuple[float, str]]:
    if found := dimension.range:
        places = (0, 0.25, 0.5, 0.75, 1) if found.is_bounded else (0.025, 0.25, 0.5, 0.75, 0.975)
        return [(found.place_of(v), f"{v:.4g}") for v in dict.fromkeys(map(found.at, places))]
    rows = list(enumerate(dimension.rows))[:: math.ceil(len(dimension.rows) / _TICKS)]
    return [(dimension.middle(index), ",".join(map(show, row.values()))) for index, row in rows]
