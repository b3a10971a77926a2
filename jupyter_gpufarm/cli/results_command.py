"""`gpufarm results` and `gpufarm compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..client.ranking import comparison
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
    form = _format(form, output)
    if metrics and not summary and form not in paper_tables.WRITERS:
        raise InvalidSweep("--metric goes with --summary.")
    names = _metric_names(sweep, metrics)
    for warning in panels.notes(note for note in sweep._view().notes if note.level == "warning"):
        say(warning.text)
    if form in paper_tables.WRITERS:
        _write_for_a_paper([sweep._leaderboard(name) for name in names or [""]], form, output)
    elif summary:
        columns, _ = sweep._summary(names if len(names) > 1 else next(iter(names), None))
        _write_columns(*columns, form, output)
    else:
        _write_columns(*sheets.trial_columns(sweep._get("trials")), form, output)


def write_comparison(
    names: Sequence[str], form: str | None, output: Path | None, **goal: str | None
) -> None:
    form, board = _format(form, output), comparison(names, **goal)
    if form in paper_tables.WRITERS:
        _write_for_a_paper([board], form, output)
    else:
        _write_columns(*sheets.summary_columns(board["ranks"]), form, output)
        for text in filter(None, [board["verdict"], *board["remarks"]]):
            say(text)


def _format(form: str | None, output: Path | None) -> str:
    """Choose the format. "table" is for a terminal."""
    on_terminal = output is None and sys.stdout.isatty()
    if form is None and output is not None and not (form := _ENDINGS.get(output.suffix.lower())):
        raise InvalidSweep(
            f"{output} does not end in .csv, .json, .parquet, .tex or .md. Give --format."
        )
    if form == "parquet" and on_terminal:
        raise InvalidSweep("Parquet is not text. Name a file with --output.")
    return form or ("table" if on_terminal else "csv")


def _write_for_a_paper(found: list[Any], form: str, output: Path | None) -> None:
    boards = list(map(Leaderboard.model_validate, found))
    _write(paper_tables.WRITERS[form](boards).encode(), len(boards[0].ranks), output)


def _write_columns(
    params: sheets.Columns, rest: sheets.Columns, form: str, output: Path | None
) -> None:
    if form == "table":
        print_blocks([_table(params | rest)])
    else:
        _write(_encoded(form, params | rest), max(map(len, rest.values())), output)


def _write(data: bytes, rows: int, output: Path | None) -> None:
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
