"""Carries out `Sweep.retry` and `Sweep.extend`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...capture.programs.kinds import Cell
from ...errors import InvalidSweep
from ...spec.options.launch_options import read_options, read_seeds
from ..handle import Handle


def keep(sweep: Handle, code: Any) -> None:
    """Remember the code that a sweep was given, if it cannot be found again on the disk."""
    sweep._code = code if callable(code) or isinstance(code, Cell) else None


def retry(
    sweep: Handle, code: Any, options: Mapping[str, Any], args: Sequence[str] | None = None
) -> None:
    """Retry the failed trials. `args` replace the fixed arguments of a script."""
    from .change import changing  # it is slow to import, and reading results does not need it

    given = {name: value for name, value in options.items() if value is not None}
    read_options(given)  # before any slow work
    with changing(sweep) as change:
        if code is not None:
            change.mend_code(code, given, args)
        elif given:
            change.mend_options(given)
        change.send("retry", has_new_code=code is not None)
    if code is not None:
        keep(sweep, code)


def extend(
    sweep: Handle, grid: Any, seeds: Any, samples: int | None, earlier: Mapping[str, Any] | None
) -> None:
    from .change import changing

    if seeds is not None:
        each = read_seeds(seeds)
        seeds = each if hasattr(seeds, "__len__") else len(each)
    samples = read_options({"samples": samples}).samples
    if earlier is not None and not isinstance(earlier, Mapping):
        raise InvalidSweep('earlier is a dict of values, such as {"dropout": 0}.', "earlier")
    with changing(sweep) as change:
        added = change.read_grid(grid)
        before = change.add_axes(added, change.read_grid([earlier])[0][0] if earlier else {})
        change.send("extend", grid=added, seeds=seeds, samples=samples, earlier=before)
