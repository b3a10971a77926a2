"""Finds a metric in printed lines by its name alone, as in `accuracy: 0.9`, and reports it."""

import os
import re
from typing import NamedTuple

from . import claims
from .log_lines import LogLines

_SPLIT = r"train(?:ing)?|val(?:id(?:ation)?)?|eval(?:uation)?|test(?:ing)?|dev"
# A word that makes `val accuracy` another metric than `accuracy`.
_QUALIFIER = rf"{_SPLIT}|best|min|max|std|top[- _]?\d+|balanced|baseline|batch"
_ANY_QUALIFIER = re.compile(_QUALIFIER)
_SHORT = {"training": "train", "testing": "test", "evaluation": "eval"}
_SHORT |= {"valid": "val", "validation": "val"}
_NUMBER = r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+(?=\.)|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|nan"
# What may stand before the number: a quote, `tensor(`, or the bracket of a list of one.
_VALUE = (
    rf"""["']?(?:[\w.]+\()?(?:\[(?=[^ ,]+\]))?(?P<number>{_NUMBER})(?:/(?P<whole>[1-9]\d*))?"""
    r"(?![\w]|\.\d|[-:/]\d)(?P<percent> ?%)?"
)
_MOST_POINTS = 200_000
_NAMES_FROM = 1 << 16  # bytes at the end of the log


class Point(NamedTuple):
    """One printed value."""

    offset: int  # in the log
    value: float
    text: str  # empty for a fraction, which is exact

    @property
    def error(self) -> float:
        """How far rounding may have moved the value."""
        digits, _, exponent = self.text.lower().partition("e")
        last_place = int(exponent or 0) - len(digits.partition(".")[2])
        return 10.0 ** min(last_place, 300) / 2 if self.text else 0.0


class Label(NamedTuple):
    """How the name was printed. Labels sort with the most certain match first."""

    qualifier: str
    is_loose: bool  # with only spaces before the number


EXACT = Label("", False)


def qualifier_of(line: str, start: int) -> str:
    """Give the word that says what the number at `start` is of, such as "val", or else "".

    That is the word just before its name, or the line's last of train, val and test before it.
    """
    before = line[:start][-200:]
    if not _ANY_QUALIFIER.search(before.casefold()):  # much quicker, and the usual case
        return ""
    words = re.findall(rf"(?i)(?<![\w-])({_QUALIFIER}) +$", before)
    words = words or re.findall(rf"(?i)(?<![\w/-])({_SPLIT})(?=[ :\]])", before)
    return _short(words[-1]) if words else ""


def _short(word: str) -> str:
    return _SHORT.get(word.lower(), word.lower())


class Printed:
    """Collects the printed values of one name. `val_loss` matches `Val loss` and `val/loss` too."""

    def __init__(self, name: str, log: str) -> None:
        words = re.split(r"[ _/-]", name)
        # `val_loss` is also the `loss` in a line that starts with "Validation".
        self._split = _short(words[0]) if words[1:] and re.fullmatch(_SPLIT, words[0]) else None
        prefix = f"(?P<own>{words.pop(0)}[ _/-])?" if self._split else ""
        spelled = prefix + "[ _/-]".join(map(re.escape, words))
        separator = r"""["']?(?P<sign>\s*[:=]\s*|[ \t]+)"""
        self._pattern = re.compile(rf"(?i)(?<![\w@])(?<!\w[./-]){spelled}{separator}{_VALUE}")
        longest = max(words, key=len)
        self._lines = LogLines(log, longest.lower().encode() if longest.isascii() else b"")
        self.series: dict[Label, list[Point]] = {}

    def read(self, final: bool) -> None:
        for offset, line in self._lines.read(final):
            for match in self._pattern.finditer(line):
                qualifier = qualifier_of(line, match.start())
                if self._split and not match["own"] and qualifier != self._split:
                    continue
                if self._split and re.fullmatch(_SPLIT, qualifier):
                    qualifier = ""
                label = Label(qualifier, not match["sign"].strip())
                points = self.series.setdefault(label, [])
                text, whole = match["number"].replace(",", ""), match["whole"]  # as in 9876/10000
                value = float(text) / int(whole) if whole else float(text)
                points[_MOST_POINTS:] = [Point(offset, value, "" if whole else text)]

    def label(self) -> Label | None:
        """Choose the label to use. With only `train loss` and `test loss`, `loss` has none."""
        qualifiers = {label.qualifier for label in self.series}
        return min(self.series) if "" in qualifiers or len(qualifiers) == 1 else None

    def final_scores(self) -> list[Label]:
        """Give the labels that were printed once, after all the others, as a test score is."""
        repeated = [points[-1].offset for points in self.series.values() if len(points) > 1]
        once = [label for label, points in self.series.items() if len(points) == 1]
        after = max(repeated, default=-1)
        return [each for each in once if each.qualifier and self.series[each][0].offset > after]


class PrintedCurve:
    """Sends the values that `Printed` finds, unless a better source has the metric."""

    def __init__(self, name: str, log: str, first_step: int) -> None:
        self.lines = Printed(name, log)
        self._name, self._first_step = name, first_step
        self._label = EXACT  # that of the points which were sent
        self._seen = self._sent = 0  # counts of points

    def follow(self, may_send: bool) -> None:
        """Send what the previous call found. A better source may come just after a print."""
        self.lines.read(final=False)
        label = self.lines.label()
        if label is None or label.qualifier:  # after "train", a "test" may be yet to come
            return
        seen, self._seen = self._seen, len(self.lines.series[label])
        if may_send and not claims.is_expected(*claims.FITS, claims.WANDB, claims.MLFLOW):
            self._send(label, seen)

    def complete(self, is_the_source: bool) -> None:
        """Send the rest, if the curve was begun or the printed lines give the result."""
        label = self.lines.label()
        if label is not None and (self._sent or is_the_source):
            self._send(label, len(self.lines.series[label]))

    def points(self) -> list[tuple[int, float]]:
        """Return each value with its offset in the log."""
        label = self.lines.label()
        return [] if label is None else [point[:2] for point in self.lines.series[label]]

    def _send(self, label: Label, end: int) -> None:
        if self._sent and label != self._label:
            return
        new = self.lines.series[label][self._sent : end]
        steps = enumerate(new, self._first_step + self._sent)
        claims.offer(claims.PRINTED, [(step, {self._name: point.value}) for step, point in steps])
        self._sent, self._label = self._sent + len(new), label


def names_in(log: str) -> list[str]:
    """List the names that the end of the log gives numbers for, the latest first."""
    pattern = re.compile(rf"""(?i)(?<![\w@./-])([a-z][\w@/-]*)["']?\s*[:=]\s*{_VALUE}""")
    lines = LogLines(log, offset=max(0, os.path.getsize(log) - _NAMES_FROM)).read(final=True)
    names = [
        "_".join(filter(None, [qualifier_of(line, match.start()), match[1].lower()]))
        for _, line in reversed(list(lines))
        for match in pattern.finditer(line)
    ]
    return list(dict.fromkeys(names))
