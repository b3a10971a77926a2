"""Merges the arguments of a call over the values of its sweep file."""

from collections.abc import Mapping
from typing import Any

from ..grid.configurations import Grid, distinct, names_of


def override_grid(own: Grid, given: Grid, seeds_given: bool) -> Grid:
    """Replace the parameters of `own` that are `given` again. Their axes keep their places."""
    replaced = {name for axis in given for name in names_of(axis)} | (
        {"seed"} if seeds_given else set()
    )
    grid, waiting = [], list(given)
    for axis in own:
        names = replaced.intersection(names_of(axis))
        rest = [{k: v for k, v in row.items() if k not in names} for row in axis]
        grid += [axis] if not names else [distinct(rest)] * any(rest)
        grid += [new for new in waiting if names.intersection(names_of(new))]
        waiting = [new for new in waiting if not names.intersection(names_of(new))]
    return grid + waiting


def override_options(
    own: Mapping[str, Any], given: Mapping[str, Any], grid: Grid
) -> dict[str, Any]:
    """Merge the options. `grid` is the call's: a `seed` in it replaces the file's `seeds`."""
    replaced = {"maximize", "minimize"} if given.keys() & {"maximize", "minimize"} else set()
    replaced |= {"seeds" for axis in grid if "seed" in names_of(axis)}
    return {name: value for name, value in own.items() if name not in replaced} | dict(given)
