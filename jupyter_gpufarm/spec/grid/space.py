"""A grid as a search sees it: each axis that varies is a line from 0 to 1."""

import math
from dataclasses import dataclass

from .configurations import Config, Grid, canonical, count, names_of
from .distributions import Distribution, distribution_of
from .filtering import MAX_CANDIDATES, configurations


@dataclass(frozen=True)
class Dimension:
    """One axis that varies, mapped to the line from 0 to 1."""

    names: list[str]
    rows: list[Config]  # from the least to the greatest, if it is ordered
    range: Distribution | None
    is_ordered: bool

    @property
    def key(self) -> str:
        return ",".join(self.names)

    def at(self, place: float) -> Config:
        if self.range is not None:
            return {self.names[0]: self.range.at(place)}
        return self.rows[min(int(place * len(self.rows)), len(self.rows) - 1)]

    def places_of(self, configs: list[Config]) -> list[float]:
        if self.range is not None:
            return [self.range.place_of(config[self.names[0]]) for config in configs]
        places = {canonical(row): self.middle(index) for index, row in enumerate(self.rows)}
        return [places[canonical({k: c[k] for k in self.names if k in c})] for c in configs]

    def middle(self, index: int) -> float:
        return (index + 0.5) / len(self.rows)


def ranges_in(axis: list[Config]) -> dict[str, Distribution]:
    return {name: found for row in axis for name in row if (found := distribution_of(row[name]))}


def dimensions(grid: Grid) -> list[Dimension]:
    """Those axes that vary, in the order of the grid."""
    found = []
    for axis in grid:
        names, continuous = names_of(axis), next(iter(ranges_in(axis).values()), None)
        numeric = len(names) == 1 and all(type(r.get(names[0])) in (int, float) for r in axis)
        rows = sorted(axis, key=lambda row: next(iter(row.values()))) if numeric else axis
        if continuous or len(axis) > 1:
            found.append(Dimension(names, rows, continuous, numeric or continuous is not None))
    return found


def config_at(grid: Grid, chosen: list[Config]) -> Config:
    """The constants of the grid with a row of each dimension, in the order of the grid."""
    given = {name: value for row in chosen for name, value in row.items()}
    given = {k: v for axis in grid if len(axis) == 1 for k, v in axis[0].items()} | given
    return {name: given[name] for axis in grid for name in names_of(axis) if name in given}


def listed(grid: Grid) -> Grid | None:
    """Write out the stepped ranges. None if a range has no steps or the grid is too large."""
    found = []
    for axis in grid:
        for name, continuous in ranges_in(axis).items():
            steps = continuous.steps()
            if steps is None or steps[MAX_CANDIDATES:]:
                return None
            axis = [{name: continuous.stepped(step)} for step in steps]
        found.append(axis)
    return found if count(found) <= MAX_CANDIDATES else None


def size(grid: Grid, where: str | None) -> float:
    """Count the configurations. Infinity stands for more than any search draws."""
    if (whole := listed(grid)) is None:
        return math.inf
    return count(whole) if where is None else len(configurations(whole, where))


def with_examples(grid: Grid) -> Grid:
    """Put a few values in place of each range, so that the code can be checked against them."""
    return [
        [{name: each.at(place)} for name, each in ranges_in(axis).items() for place in (0, 0.5, 1)]
        or axis
        for axis in grid
    ]
