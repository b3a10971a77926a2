"""Reads and freezes code of any kind, without running it, by picking its reader.

`root` is the folder that relative paths start from.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...spec.code import Code, Signature
from ...spec.grid.configurations import Grid
from ..staging import Staging
from .commands.command_reader import CommandReader
from .function_reader import FunctionReader
from .kinds import Cell, Notebook, Program, Script
from .metrics_option import Metrics
from .notebooks.cell_reader import CellReader
from .notebooks.notebook_reader import NotebookReader
from .scripts.script_reader import ScriptReader
from .shipped_files import ShippedFiles
from .swept import Swept, swept_values

Reader = FunctionReader | ScriptReader | NotebookReader | CellReader | CommandReader


def signature_of_program(
    program: Program, root: Path, names: Sequence[str] | Swept = (), config: str | None = None
) -> Signature:
    """Return what a grid may set, with each parameter spelled as in `names`.

    If `names` has their values too, the config files among those are also read.
    """
    swept = names if isinstance(names, dict) else {name: [] for name in names}
    return _reader(program, root.resolve(), swept, config).signature()


def snapshot_program(
    program: Program,
    staging: Path,
    *,
    root: Path,
    grid: Grid,
    metrics: Metrics = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    missing_ok: bool = False,
    config: str | None = None,
    seeds: int = 1,
    objects: Mapping[str, Any] = {},
) -> Code:
    """Freeze `program`, and write each blob to `staging/<sha256>`.

    A `seed` in `grid` matters to commands only: `{@args}` then passes it like a parameter.
    With `missing_ok`, an absent file that a command names is a warning rather than a refusal.
    """
    root, swept = root.resolve(), swept_values(grid, takes_objects=callable(program))
    shipped = ShippedFiles(root, Staging(staging), include, exclude, missing_ok, seeds, objects)
    return _reader(program, root, swept, config).freeze(shipped, swept, metrics)


def _reader(program: Program, root: Path, swept: Swept, config: str | None) -> Reader:
    if callable(program):
        return FunctionReader(program, root, list(swept), config)
    if isinstance(program, Script):
        return ScriptReader(program, root, swept, config)
    if isinstance(program, Notebook):
        return NotebookReader(program, root, list(swept), config)
    if isinstance(program, Cell):
        return CellReader(program, root, list(swept), config)
    return CommandReader(program, root, swept, config)
