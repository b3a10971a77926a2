"""`gpufarm results`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..client.sweep import Sweep
from ..errors import GpuFarmError, InvalidSweep
from ..spec import sheets
from ..spec.api.views import Leaderboard
from ..spec.grid.grammar import spell
from . import panels, paper_tables
from .output import Table, print_blocks, write_out
from .safe_text import counted, number, say

_ENDINGS = {".csv": "csv", ".json": "json", ".parquet": "parquet", ".pq": "parquet"}
_ENDINGS |= {".tex": "latex", ".md": "markdown"}


def write_results(
    sweep: Sweep, form: str | None, output: Path | None, summary: bool, metrics: Sequence[str]
) -> None:
    on_terminal = output is None and sys.stdout.isatty()
    if form is None and output is not None and not (form := _ENDINGS.get(output.suffix.lower())):
        raise InvalidSweep(
            f"{output} does not end in .csv, .json, .parquet, .tex or .md. Give --format."
        )
    if metrics and not summary and form not in paper_tables.WRITERS:
        raise InvalidSweep("--metric goes with --summary.")
    if form == "parquet" and on_terminal:
        raise InvalidSweep("Parquet is not text. Name a file with --output.")
    names = _metric_names(sweep, metrics)
    for warning in panels.notes(note for note in sweep._view().notes if note.level == "warning"):
        say(warning.text)
    if form in paper_tables.WRITERS:
        boards = [Leaderboard.model_validate(sweep._leaderboard(name)) for name in names or [""]]
        data, rows = paper_tables.WRITERS[form](boards).encode(), len(boards[0].ranks)
    else:
        params, rest = (
            _summary_columns(sweep, names)
            if summary
            else sheets.trial_columns(sweep._get("trials"))
        )
        if form is None and on_terminal:
            print_blocks([_table(params | rest)])
            return
        data, rows = _encoded(form or "csv", params | rest), max(map(len, rest.values()))
    write_out(data, output)
    if output is not None:
        say(f"Wrote {counted(rows, 'row')} to {output}.")


def _metric_names(sweep: Sweep, given: Sequence[str]) -> list[str]:
    """Split each value at its commas, unless it is a metric's own name."""
    known = sweep._get("matrix")["metrics"] if any("," in each for each in given) else []
    parts = (
        [each] if each in known or "," not in each else map(str.strip, each.split(","))
        for each in given
    )
    return list(dict.fromkeys(name for part in parts for name in part if name))


def _summary_columns(sweep: Sweep, metrics: list[str]) -> tuple[sheets.Columns, sheets.Columns]:
    if len(metrics) > 1:
        raise InvalidSweep("Several metrics need --format latex or --format markdown.")
    return sheets.summary_columns(sweep._leaderboard(*metrics)["ranks"])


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
