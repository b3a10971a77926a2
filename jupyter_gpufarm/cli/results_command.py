"""`gpufarm results`."""

import sys
from pathlib import Path
from typing import Any

from ..client.sweep import Sweep
from ..errors import GpuFarmError, InvalidSweep
from ..spec import sheets
from ..spec.grid.grammar import spell
from . import panels
from .output import Table, print_blocks, write_out
from .safe_text import counted, number, say

_ENDINGS = {".csv": "csv", ".json": "json", ".parquet": "parquet", ".pq": "parquet"}


def write_results(
    sweep: Sweep, form: str | None, output: Path | None, summary: bool, metric: str | None
) -> None:
    on_terminal = output is None and sys.stdout.isatty()
    if form is None and output is not None and not (form := _ENDINGS.get(output.suffix.lower())):
        raise InvalidSweep(f"{output} does not end in .csv, .json or .parquet. Give --format.")
    if form == "parquet" and on_terminal:
        raise InvalidSweep("Parquet is not text. Name a file with --output.")
    found = sweep._leaderboard(metric)["ranks"] if summary else sweep._get("trials")
    params, rest = (sheets.summary_columns if summary else sheets.trial_columns)(found)
    columns = params | rest
    for warning in panels.notes(note for note in sweep._view().notes if note.level == "warning"):
        say(warning.text)
    if form is None and on_terminal:
        print_blocks([_table(columns)])
        return
    write_out(_encoded(form or "csv", columns), output)
    if output is not None:
        say(f"Wrote {counted(len(found), 'row')} to {output}.")


def _encoded(form: str, columns: sheets.Columns) -> bytes:
    if form == "parquet":
        return _parquet(columns)
    text = sheets.to_json(columns) + "\n" if form == "json" else sheets.to_csv(columns)
    return text.encode(errors="backslashreplace")


def _table(columns: sheets.Columns) -> Table:
    """Leave out the columns that are empty throughout, since a terminal is narrow."""
    cells = {name: found for name, found in columns.items() if _kinds(found)}
    shown = [[number(c) if type(c) is float else _text(c) or "" for c in v] for v in cells.values()]
    right = [name for name, found in cells.items() if _kinds(found) <= {int, float}]
    return Table(list(cells), list(zip(*shown, strict=True)), right)


def _parquet(columns: sheets.Columns) -> bytes:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise GpuFarmError("Parquet needs pyarrow: pip install pyarrow") from None

    def column(cells: list[Any]) -> Any:
        """A column has one type, so one of mixed or nested values becomes text."""
        kinds = _kinds(cells)
        try:
            if kinds <= {int, float} or kinds == {bool}:
                return pyarrow.array(cells)
        except (OverflowError, pyarrow.ArrowInvalid):  # a whole number that would not fit
            pass
        return pyarrow.array(list(map(_text, cells)), pyarrow.string())

    table = {name: column(cells) for name, cells in columns.items()}
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table(table), sink)
    return bytes(sink.getvalue())


def _kinds(cells: list[Any]) -> set[type]:
    return {type(cell) for cell in cells if cell is not None}


def _text(cell: Any) -> str | None:
    return cell if cell is None or isinstance(cell, str) else spell(cell)
