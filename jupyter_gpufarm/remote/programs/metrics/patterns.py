"""Reports the metrics that the user's regular expressions find in a trial's log."""

import re
from collections.abc import Iterator, Mapping

from ...trial import reports
from . import claims, printed
from .log_lines import LogLines


class Patterns:
    """Matches each new line. A step is the group named `step`, or else the count of matches."""

    def __init__(
        self, patterns: Mapping[str, str], log: str, first_step: int, metric: str | None
    ) -> None:
        self.ranked: list[tuple[int, float]] = []  # the values of `metric`, by offset in the log
        self._patterns = {name: re.compile(text) for name, text in patterns.items()}
        self._lines = LogLines(log)
        self._first_step, self._metric = first_step, metric
        self._counts = dict.fromkeys(patterns, 0)
        self._misfits: dict[str, str] = {}
        self._labels: dict[str, dict[str, str]] = {name: {} for name in patterns}
        reports.claim(claims.PATTERN, set(patterns))

    def read(self, final: bool) -> None:
        claims.offer(claims.PATTERN, list(self.new_points(final).items()))

    def new_points(self, final: bool) -> dict[int, dict[str, float]]:
        """Give the values in the lines that have not been read yet, by step."""
        points: dict[int, dict[str, float]] = {}
        for offset, line in self._lines.read(final):
            for name, pattern in self._patterns.items():
                for match in pattern.finditer(line):
                    if point := self._point(name, match):
                        points.setdefault(point[0], {})[name] = point[1]
                        self.ranked += [(offset, point[1])] * (name == self._metric)
                        self._note_label(name, match)
        return points

    def warnings(self) -> Iterator[str]:
        for name, count in self._counts.items():
            labels = list(self._labels[name].values())
            if name in self._misfits:
                text = self._misfits[name]
                yield f"The pattern for '{name}' caught {text[:40]!r}, which is not a number."
            elif not count:
                yield f"The pattern for '{name}' matched no line of a trial's output."
            elif len(labels) > 1:
                yield (
                    f"The pattern for '{name}' matches {', '.join(map(repr, labels))}, and the "
                    "last match counts. Put more of the line in the pattern, or start it with \\b."
                )

    def _note_label(self, name: str, match: re.Match[str]) -> None:
        """Note the whole name that the match begins in: `accuracy:` is also in `val_accuracy:`."""
        word = re.match(r"[^\W\d]\w*", match[0])
        if word and len(self._labels[name]) < 5:
            prefix = re.search(r"[\w/]*$", match.string[: match.start()][-40:])
            start = prefix[0] if prefix else ""
            qualifier = "" if start else printed.qualifier_of(match.string, match.start())
            before = f"{qualifier} {start}".lstrip()
            self._labels[name].setdefault(before, before + word[0])

    def _point(self, name: str, match: re.Match[str]) -> tuple[int, float] | None:
        named = match.re.groupindex
        text = match[named.get("value") or (2 if named.get("step") == 1 else 1)]
        if text is None:
            return None
        try:
            value = float(text.rstrip(".,;:%)]}|"))  # what `\S+` takes along
            text = match["step"] if "step" in named else None
            step = self._first_step + self._counts[name] if text is None else int(text)
        except ValueError:
            self._misfits.setdefault(name, str(text))
            return None
        self._counts[name] += 1
        return step, value
