"""Leaving out the configurations that `where` rejects."""

import inspect
from collections.abc import Callable
from typing import Any

from ...errors import InvalidSweep, suggest
from ...remote import values
from ..code import Note
from .configurations import Config, Grid, check_size, count, expand, names_of, show
from .distributions import distribution_of
from .ranges import many
from .where import Expression

MAX_CANDIDATES = 250_000  # the configurations that `where` may be asked about


def configurations(grid: Grid, where: str | None) -> list[Config]:
    """Those of the grid that the expression `where` keeps, in order."""
    if where is None:
        check_size(count(grid), 1)
        return expand(grid)
    expression = Expression(where)
    keys = {name: _key(name, grid) for name in expression.names}
    return _kept(grid, lambda config: expression(_arguments(keys, config, str)))


def check_names(grid: Grid, where: str | None) -> None:
    for name in Expression(where).names if where else ():
        _key(name, grid)


def narrowed(
    grid: Grid, where: Callable[..., Any], find: Callable[[str], Any]
) -> tuple[Grid, Note]:
    """Apply a `where` function: join the axes that it reads into one, of the rows that it keeps.

    A function cannot be stored. Joining the axes keeps `extend` from adding rows that it rejects.
    """
    names = [name for axis in grid for name in names_of(axis) if name != "seed"]
    asked = _asked(where, names)
    keys = {name: _key(name, grid) for name in asked or ()}

    def keeps(config: Config) -> Any:
        if asked is None:
            return where({name: values.decode(data, find) for name, data in config.items()})
        return where(**_arguments(keys, config, find))

    read = set(names if asked is None else keys.values())
    joined = [axis for axis in grid if read & set(names_of(axis))]
    if any(distribution_of(data) for axis in joined for data in axis[0].values()):
        raise InvalidSweep(
            "A function cannot be stored, so it cannot filter what a search draws from a range. "
            'Give `where` as text, such as "lr < 0.1".',
            "where",
        )
    rows = _kept(joined, keeps)
    rest = [axis for axis in grid if not read & set(names_of(axis))]
    others = count([axis for axis in rest if names_of(axis) != ["seed"]])
    note = kept_note(len(rows) * others, count(joined) * others)
    place = grid.index(joined[0]) if joined else 0
    return [*rest[:place], *[rows] * bool(joined), *rest[place:]], note


def kept_note(kept: int, total: int) -> Note:
    if not kept:
        raise InvalidSweep(f"where keeps none of the {total:,} configurations.", "where")
    return Note(level="info", text=f"where keeps {kept:,} of {total:,} configurations.")


def _asked(where: Callable[..., Any], names: list[str]) -> list[str] | None:
    """The parameters that a function takes by name, or None if it takes them as one dict."""
    try:
        parameters = list(inspect.signature(where).parameters.values())
    except (TypeError, ValueError):
        return None
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    known = {"seed", *names, *map(_identifier, names)}
    asked = [p.name for p in named if p.name in known or p.default is p.empty]
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return list(dict.fromkeys([*asked, *names]))
    return None if len(asked) <= 1 and not known & set(asked) else asked


def _identifier(name: str) -> str:
    return name.lstrip("+~").replace("-", "_")


def _key(name: str, grid: Grid) -> str:
    if name == "seed":
        raise InvalidSweep(
            "where cannot use `seed`: every configuration runs with the same seeds.", "where"
        )
    names = [each for axis in grid for each in names_of(axis)]
    for key in sorted(names, key=lambda each: each != name):
        if name in (key, _identifier(key)):
            return key
    raise InvalidSweep(
        f"where uses '{name}', which is not in the grid.{suggest(name, names)} "
        "Add it to the grid, or quote it if it is text.",
        "where",
    )


def _arguments(keys: dict[str, str], config: Config, find: Callable[[str], Any]) -> dict[str, Any]:
    if missing := [key for key in keys.values() if key not in config]:
        raise LookupError(f"it has no value for '{missing[0]}'")
    return {name: values.decode(config[key], find) for name, key in keys.items()}


def _kept(grid: Grid, keeps: Callable[[Config], Any]) -> list[Config]:
    if count(grid) > MAX_CANDIDATES:
        raise InvalidSweep(
            f"The grid has {many(count(grid))} configurations before `where`, and may have "
            f"{MAX_CANDIDATES:,}. Take fewer values, or list the configurations that you want.",
            "grid",
        )
    kept = []
    for config in expand(grid):
        try:
            if keeps(config):
                kept.append(config)
        except Exception as error:
            label = " ".join(f"{name}={show(data)}" for name, data in config.items())
            raise InvalidSweep(
                f"where fails for {label}: {type(error).__name__}: {error}.", "where"
            ) from error
    return kept
