"""The values in the cells of a table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...errors import InvalidSweep
from ..code import Note
from ..grid.grammar import CALL, parse_value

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


class Cells:
    """Whether a comma is a decimal mark is decided once, from all the cells of a file."""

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

    def column(self, name: str, cells: list[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
        """The value on each line that has one."""
        found = [(line, self._at(line, name, cell)) for line, cell in cells if cell]
        if any(type(value) in (int, float) for _, value in found):
            self._check_words(name, found, dict(cells))
        yield from found

    def _check_words(self, name: str, found: list[tuple[int, Any]], typed: dict[int, str]) -> None:
        """Text among numbers may be meant, as `auto` is, or stand for a missing value."""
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
