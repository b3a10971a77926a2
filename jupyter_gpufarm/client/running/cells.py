"""Runs a `%%gpufarm --run` cell, and puts what it has set among the notebook's variables."""

import warnings
from collections.abc import Mapping
from typing import Any

from ...capture.programs.kinds import Cell
from ...errors import GpuFarmWarning, InvalidSweep
from ...remote.results.cell_variables import DELETED, LAST, SUBMODULES
from ...remote.results.restoring import NotKept
from .call import call


def run_cell(source: str, variables: dict[str, Any], options: Mapping[str, Any]) -> Any:
    """Return the value of the cell's last expression."""
    __tracebackhide__ = True
    if "metrics" in options:
        raise InvalidSweep("--run brings all variables back, so it takes no --metrics.", "metrics")
    found = call(Cell(source, variables, is_call=True), None, options)
    if found is None:
        _warn("The cell called sys.exit, so none of its variables came back.")
        return None
    last, _ = found.pop(LAST), found.pop(SUBMODULES)
    for name in found.pop(DELETED):
        variables.pop(name, None)
    lost = {name: found.pop(name) for name in list(found) if isinstance(found[name], NotKept)}
    for name, part in lost.items():
        stale = " The notebook still has its earlier value." * (name in variables)
        _warn(f"'{name}' did not come back: {part.reason}.{stale}")
    variables.update(found)
    return last


def _warn(text: str) -> None:
    # A plain `warn` would show a line of ours, and would stay silent when the cell runs again.
    warnings.warn_explicit(text, GpuFarmWarning, "%%gpufarm --run", 1)
