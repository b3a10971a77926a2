"""Adding values or seeds to a sweep that exists."""

from ...errors import InvalidSweep
from ..code import Code
from ..grid.configurations import Config, Grid, distinct, names_of
from ..grid.filtering import configurations
from .design import check_parameters


def widen(code: Code, grid: Grid, added: Grid, where: str | None) -> tuple[Grid, list[Config]]:
    """The grid after `added`, and the configurations that it then asks for.

    Values of existing axes are crossed with the other axes. Anything else must spell out whole
    configurations, and leaves the axes as they are.
    """
    places = {frozenset(names_of(axis)): index for index, axis in enumerate(grid)}
    known = {name for names in places for name in names}
    names = [name for axis in added for name in names_of(axis)]
    for name in names:
        if name not in known:
            raise InvalidSweep(
                f"The sweep has no axis '{name}', so its trials ran without one. It has: "
                f"{', '.join(sorted(known)) or 'none'}. Launch a new sweep to vary '{name}'.",
                f"grid.{name}",
            )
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
