"""Adds values and axes to the grid of a sweep that exists."""

from collections.abc import Iterable

from ...errors import InvalidSweep, suggest
from ..code import Code
from ..grid.configurations import Config, Grid, canonical, distinct, names_of
from ..grid.filtering import configurations
from .design import check_parameters


def new_names(grid: Grid, added: Grid) -> list[str]:
    known = {"seed", *_names(grid)}
    return [name for name in dict.fromkeys(_names(added)) if name not in known]


def with_axes(grid: Grid, added: Grid, earlier: Config) -> tuple[Grid, Config]:
    """Give the grid an axis for each new name of `added`, with only its `earlier` value.

    Also return those values. `earlier` may repeat an axis that is there, so a call can be repeated.
    """
    new = new_names(grid, added)
    first = {name: value for axis in grid for name, value in axis[0].items()}
    for name, value in earlier.items():
        if name not in new and (name not in first or canonical(first[name]) != canonical(value)):
            raise InvalidSweep(
                f"`earlier` is for the axes that this call adds, and '{name}' is not one."
                f"{suggest(name, new)}",
                "earlier",
            )
    for name in new:
        if name not in earlier:
            raise no_earlier_value(name, _names(grid))
    rows = ({name: earlier[name] for name in names_of(axis) if name in new} for axis in added)
    return [*grid, *([row] for row in rows if row)], {name: earlier[name] for name in new}


def no_earlier_value(name: str, known: Iterable[str]) -> InvalidSweep:
    return InvalidSweep(
        f"The sweep has no axis '{name}', and it is not known which value its trials had."
        f"{suggest(name, known)} To add the axis, give that value: earlier={{{name!r}: ...}}, "
        f"or --earlier {name}=VALUE.",
        f"grid.{name}",
    )


def _names(grid: Grid) -> list[str]:
    return [name for axis in grid for name in names_of(axis)]


def widen(code: Code, grid: Grid, added: Grid, where: str | None) -> tuple[Grid, list[Config]]:
    """The grid after `added`, and the configurations that it then asks for.

    Values of existing axes are crossed with the other axes. Anything else must spell out whole
    configurations, and leaves the axes as they are. New axes must have been added by `with_axes`.
    """
    places = {frozenset(names_of(axis)): index for index, axis in enumerate(grid)}
    names = _names(added)
    for name in new_names(grid, added):
        raise no_earlier_value(name, _names(grid))
    if all(frozenset(names_of(axis)) in places for axis in added):
        wider = list(grid)
        for axis in added:
            index = places[frozenset(names_of(axis))]
            wider[index] = distinct([*wider[index], *axis])
        return wider, configurations(wider, where)
    always = {name for axis in grid for name in names_of(axis) if all(name in r for r in axis)}
    if missing := sorted(always - set(names)):
        raise InvalidSweep(
            f"These new configurations give no value for {', '.join(missing)}. Add one.",
            f"grid.{missing[0]}",
        )
    check_parameters(code.signature, added, code.kind)
    return grid, configurations(added, where)
