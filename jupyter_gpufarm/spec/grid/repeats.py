"""The axes of `average_over`, such as folds, which are repeats and not choices."""

from collections.abc import Iterable, Sequence

from ...errors import InvalidSweep, suggest
from .configurations import Config, Grid, expand, names_of
from .space import ranges_in


def check_repeats(average_over: Sequence[str], parameters: Iterable[str]) -> None:
    known = list(dict.fromkeys(parameters))
    for name in average_over:
        if name == "seed":
            why = "Seeds are always averaged. Name an axis of the grid, such as a fold."
        elif name not in known:
            why = (
                f"There is no axis '{name}' to average over.{suggest(name, known)} "
                f"The grid has: {', '.join(known) or 'none'}."
            )
        else:
            continue
        raise InvalidSweep(why, "average_over")


def split_search(grid: Grid, average_over: Sequence[str]) -> tuple[Grid, list[Config]]:
    """Give the axes that a search draws from, and the repeats that it runs for each draw."""
    repeated = [axis for axis in grid if not set(names_of(axis)).isdisjoint(average_over)]
    for axis in repeated:
        if ranges_in(axis) or not set(names_of(axis)) <= set(average_over):
            raise InvalidSweep(
                "A search runs every repeat for each draw, so an axis of `average_over` is a list "
                f"of values by itself. That is not so for {', '.join(names_of(axis))}.",
                "average_over",
            )
    return [axis for axis in grid if axis not in repeated], list(expand(repeated))
