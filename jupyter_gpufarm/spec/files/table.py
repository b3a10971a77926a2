"""A CSV or TSV table of configurations, as spreadsheets save it: a header, then a row for each."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...errors import InvalidSweep
from ..code import Note
from ..grid.configurations import check_size
from .file_text import folded, read_text
from .table_cells import Cells

_LARGEST = 20_000_000
_SEPARATORS = "\t;,|"
_NAME = re.compile(r"[+~]*[^\W\d][\w./@-]*")
_FOOTER = re.compile(r"(grand |sub)?totals?:?|(sources?|notes?): .*", re.IGNORECASE)
_Row = tuple[int, list[str]]  # its line, and its cells


def read_table(path: Path, known: Collection[str] = ()) -> tuple[list[dict[str, Any]], list[Note]]:
    """The rows. A header is matched to the `known` parameters in any letter case."""
    text, notes = read_text(path, _LARGEST, "grid")
    spellings = {folded(name): name for name in [*known, "seed"]} | {name: name for name in known}
    separator, (line, header), body, skipped = _layout(text, path.name, spellings)
    names = [_name(cell, spellings) or cell for cell in header]

    def refuse(line: int, message: str) -> InvalidSweep:
        return InvalidSweep(f"{path.name}, line {line}: {message}", "grid")

    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise refuse(line, f"'{twice}' is in the header twice. Keep one.")
    body = [(at, cells) for at, cells in body if cells != header]  # as repeated on each page
    if not body:
        raise refuse(line, "The header has no rows under it. Add a row for each configuration.")
    check_size(len(body), 1)
    is_index = not names[0] and all(cells[0].isdigit() for _, cells in body)  # as pandas writes
    width = max(place for place, name in enumerate(names) if name) + 1
    for at, cells in body:
        filled = [place for place, cell in enumerate(cells) if cell][is_index:]
        if len(cells) < width or any(place >= width or not names[place] for place in filled):
            raise refuse(
                at,
                f"This row does not fit the header on line {line}. Give it one cell for each "
                f"name, quote cells that hold {separator!r}, and remove notes and totals.",
            )
        if filled and _FOOTER.fullmatch(cells[filled[0]]) and at == body[-1][0] != body[0][0]:
            raise refuse(at, f"'{cells[filled[0]]}' looks like a footer. Remove this row.")
    columns = {
        name: [(at, cells[place]) for at, cells in body] for place, name in enumerate(names) if name
    }
    reader = Cells(path.name, separator, [cell for _, cells in body for cell in cells])
    rows: dict[int, dict[str, Any]] = {at: {} for at, _ in body}
    for name, column in columns.items():
        for at, value in reader.column(name, column):
            rows[at][name] = value
    if skipped:
        notes.append(Note(level="info", text=f"{path.name}: the header is on line {line}."))
    return list(rows.values()), notes + reader.notes


def _name(cell: str, spellings: dict[str, str]) -> str | None:
    return spellings.get(cell) or spellings.get(folded(cell)) or (_NAME.fullmatch(cell) and cell)


def _layout(text: str, file: str, spellings: dict[str, str]) -> tuple[str, _Row, list[_Row], int]:
    """The separator, the header, the rows under it, and the number of rows above it."""
    declared = re.match(r'"?sep=(.)"?\n', text)
    if declared:
        text = text[declared.end() - 1 :]
    best: tuple[tuple[int, int, int], str, list[_Row], int] | None = None
    for separator in declared[1] if declared else _SEPARATORS:
        rows, broken = _rows(text, separator)
        for place, (_, cells) in enumerate(rows[:20]):
            filled = [cell for cell in cells if cell]
            if all(_name(cell, spellings) for cell in filled):
                # A title has fewer names that the code knows, or else fewer names.
                matches = sum(folded(cell) in spellings for cell in filled)
                rank = (matches, len(filled), -place)
                if best is None or rank > best[0]:
                    best, fault = (rank, separator, rows, place), broken
    if best is None:
        raise InvalidSweep(
            f"{file} has no header. Its first row must name the parameters, as in lr,width.", "grid"
        )
    if fault:
        raise InvalidSweep(f"{file}, line {fault}: a quote is not closed where it should.", "grid")
    _, separator, rows, place = best
    for line, cells in rows[:place]:
        if sum(map(bool, cells)) >= max(2, best[0][1]):
            raise InvalidSweep(
                f"{file}, line {line}: this is not a header of the code's parameters "
                f"({', '.join(cells)}). Name them as the code does, or remove the row.",
                "grid",
            )
    return separator, rows[place], rows[place + 1 :], place


def _rows(text: str, separator: str) -> tuple[list[_Row], int | None]:
    """The rows that are not empty or comments, and the line of one with broken quotes."""
    text = re.sub(rf'(?m)" +(?={re.escape(separator)}|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            cells = [cell.replace("\u200b", "").strip() for cell in cells]
            if any(cells) and not re.match(r"#(\s|$)", cells[0]):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, None
