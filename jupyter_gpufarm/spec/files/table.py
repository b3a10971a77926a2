"""Reads a CSV or TSV table of configurations, in the forms that spreadsheets save."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...errors import InvalidSweep
from ..code import Note
from ..grid.configurations import check_size
from ..grid.grammar import CALL, parse_value
from .file_text import folded, read_text

_LARGEST = 20_000_000
_SEPARATORS = "\t;,|"
_NAME = re.compile(r"[+~]*[^\W\d][\w./@-]*")
_FOOTER = re.compile(r"(grand |sub)?totals?:?|(sources?|notes?): .*", re.IGNORECASE)
_Row = tuple[int, list[str]]  # its line, and its cells
_COMMA = re.compile(r"[+\u2212-]?\d+,\d+(?:[eE][+-]?\d+)?")
_POINT = re.compile(r"[+\u2212-]?\d*\.\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+\u2212-]?[1-9]\d{0,2}[.,]\d{3}")
# A number as a spreadsheet displays it: 5%, $3, 1 000, 1'000, 1,234.5, 12-; and its errors.
_DISPLAYED = re.compile(
    r"[+-]?[\d.,]+\s?[%$€£]|[+-]?[$€£]\s?-?[\d.,]+|-?\d{1,3}([ '\u2019\xa0\u202f]\d{3})+([.,]\d+)?"
    r"|-?\d{1,3}(,\d{3})+\.\d+|-?\d{1,3}(\.\d{3})+,\d+|-?\d{1,3}([.,]\d{3}){2,}|[\d.,]+-"
    r"|\(\d[\d.]*\)|'-?\d[\d.]*|#(N/A|[A-Z/0]+[!?]|#+)|=.+"
)
_NO_VALUE = ("na", "n/a", "-", "--", "\u2013", "\u2014", "?", "\\n")


def read_table(path: Path, known: Collection[str] = ()) -> tuple[list[dict[str, Any]], list[Note]]:
    """Read the rows. A header is matched to the `known` parameters in any letter case."""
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
    reader = _CellReader(path.name, separator, [cell for _, cells in body for cell in cells])
    rows: dict[int, dict[str, Any]] = {at: {} for at, _ in body}
    for place, name in enumerate(names):
        for at, value in reader.column(name, {at: cells[place] for at, cells in body if name}):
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


class _CellReader:
    """Reads cells as values. All of them together decide if a comma is a decimal mark."""

    def __init__(self, file: str, separator: str, cells: list[str]) -> None:
        self.notes: list[Note] = []
        self._file = file
        clear = [cell for cell in cells if not _THOUSANDS.fullmatch(cell)]
        commas = [cell for cell in clear if _COMMA.fullmatch(cell)]
        if separator == ",":  # there, a quoted "64,64" is more likely two sizes
            commas = [cell for cell in commas if cell.lstrip("+-").startswith("0,")]
        points = any(map(_POINT.fullmatch, clear))
        self._decimal_comma = bool(commas) and not points
        self._point_in_doubt = bool(commas) or (separator == ";" and not points)

    def column(self, name: str, cells: dict[int, str]) -> list[tuple[int, Any]]:
        """Read the cells of a column by their lines, and leave out the empty ones."""
        found = [(line, self._at(line, name, cell)) for line, cell in cells.items() if cell]
        if any(type(value) in (int, float) for _, value in found):
            self._check_words(name, found, cells)
        return found

    def _check_words(self, name: str, found: list[tuple[int, Any]], typed: dict[int, str]) -> None:
        """Warn of text among numbers, such as `auto`, and refuse marks of a missing value."""
        words = [(at, v) for at, v in found if v == typed[at] and not str(v).isdigit()]
        for line, word in words:
            if word.lower() in _NO_VALUE:
                raise InvalidSweep(
                    f"{self._file}, line {line}: '{name}' holds numbers, and {word}. Leave the "
                    "cell empty for the default, or write null for nothing.",
                    "grid",
                )
        if words:
            line, word = words[0]
            text = f"{self._file}, line {line}: '{name}' holds numbers, but {word} is text."
            self.notes.append(Note(level="warning", text=text))

    def _at(self, line: int, name: str, cell: str) -> Any:
        try:
            return self._value(cell)
        except InvalidSweep as error:
            raise InvalidSweep(f"{self._file}, line {line}, '{name}': {error}", "grid") from None

    def _value(self, cell: str) -> Any:
        if forced := re.fullmatch(r'="([^"]*)"', cell):  # how spreadsheets keep leading zeros
            return forced[1]
        if _COMMA.fullmatch(cell) and self._decimal_comma:
            return parse_value(cell.replace(",", "."))
        if _COMMA.fullmatch(cell) or (_THOUSANDS.fullmatch(cell) and self._point_in_doubt):
            raise InvalidSweep(
                f"{cell} could be a decimal, thousands or two values. Use one decimal mark in the "
                f"whole file and no thousands marks, [a,b] for a list, and '{cell}' for text."
            )
        if _DISPLAYED.fullmatch(cell):
            raise InvalidSweep(
                f"{cell} is a spreadsheet's display or formula. Write a plain number, or "
                f"'{cell}' in single quotes for text."
            )
        if CALL.fullmatch(cell):
            raise InvalidSweep(f"{cell} is several values, but a row is one configuration.")
        return parse_value(cell, escapes=False)
