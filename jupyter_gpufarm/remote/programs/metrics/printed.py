"""Finding a metric in printed lines by its name alone, as in `accuracy: 0.9`."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .log_lines import LogLines

# A word that makes `val accuracy` another metric than `accuracy`.
_QUALIFIER = (
    r"train(?:ing)?|val(?:id(?:ation)?)?|eval(?:uation)?|test(?:ing)?|dev|best|min|max|std"
    r"|top[- _]?\d+|balanced|baseline|batch"
)
_NUMBER = r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+(?=\.)|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|nan"
# What may stand before the number: a quote, `tensor(` or `np.float64(`.
_VALUE = (
    rf"""["']?(?:[\w.]+\(\[?)?(?P<number>{_NUMBER})(?:/(?P<whole>[1-9]\d*))?"""
    r"(?![\w]|\.\d|[-:/]\d)(?P<percent> ?%)?"
)
_MOST_POINTS = 200_000
_NAMES_FROM = 1 << 16  # bytes at the end of the log


class Point(NamedTuple):
    offset: int  # in the log
    value: float
    error: float  # how far rounding may have moved it


class Label(NamedTuple):
    """How the name was printed. The least label is the surest."""

    qualifier: str
    is_loose: bool  # with only spaces before the number


EXACT = Label("", False)


def qualifier_of(line: str, start: int) -> str:
    """The word before `start` that says which data a number is of, such as "val"; else ""."""
    found = re.search(rf"(?i)(?<![\w-])({_QUALIFIER})(?: set)?[ :]+$", line[:start][-40:])
    return found[1].lower() if found else ""


class Printed:
    """Case does not matter, and `val_loss` also matches `Val loss` and `val/loss`."""

    def __init__(self, name: str, log: str) -> None:
        words = re.split(r"[ _/-]", name)
        spelled = "[ _/-]".join(map(re.escape, words))
        separator = r"""["']?(?P<sign>\s*[:=]\s*|[ \t]+)"""
        self._pattern = re.compile(rf"(?i)(?<![\w@])(?<!\w[./-]){spelled}{separator}{_VALUE}")
        longest = max(words, key=len)
        self._lines = LogLines(log, longest.lower().encode() if longest.isascii() else b"")
        self.series: dict[Label, list[Point]] = {}

    def read(self, final: bool) -> None:
        for offset, line in self._lines.read(final):
            for match in self._pattern.finditer(line):
                label = Label(qualifier_of(line, match.start()), not match["sign"].strip())
                points = self.series.setdefault(label, [])
                points[_MOST_POINTS:] = [Point(offset, *_number(match))]

    def label(self) -> Label | None:
        """The label to go by. Of `train accuracy` and `test accuracy`, neither is `accuracy`."""
        qualifiers = {label.qualifier for label in self.series}
        return min(self.series) if "" in qualifiers or len(qualifiers) == 1 else None


def names_in(log: str) -> list[str]:
    """The names that the end of the log gives numbers for, the latest first."""
    pattern = re.compile(rf"""(?i)(?<![\w@./-])([a-z][\w@/-]*)["']?\s*[:=]\s*{_VALUE}""")
    lines = LogLines(log, offset=max(0, os.path.getsize(log) - _NAMES_FROM)).read(final=True)
    names = [
        "_".join(filter(None, [qualifier_of(line, match.start()), match[1]]))
        for _, line in reversed(list(lines))
        for match in pattern.finditer(line)
    ]
    return list(dict.fromkeys(names))


def _number(match: re.Match[str]) -> tuple[float, float]:
    text = match["number"].replace(",", "")
    if match["whole"]:  # 9876/10000
        return float(text) / int(match["whole"]), 0.0
    digits, _, exponent = text.lower().partition("e")
    last_place = int(exponent or 0) - len(digits.partition(".")[2])
    return float(text), 10.0 ** min(last_place, 300) / 2
