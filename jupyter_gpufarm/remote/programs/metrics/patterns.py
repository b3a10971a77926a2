"""Metrics that patterns find in a trial's log."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...process import reports
from . import claims

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CHUNK = 1 << 20


class Patterns:
    """A metric's step is the group named `step`, or else the count of its matches so far."""

    def __init__(self, patterns: Mapping[str, str], log: Path, first_step: int) -> None:
        self._patterns = {name: re.compile(text) for name, text in patterns.items()}
        self._log = log
        self._offset = 0
        self._rest = b""
        self._first_step = first_step
        self._counts = dict.fromkeys(patterns, 0)
        self._misfits: dict[str, str] = {}
        reports.claim(claims.OUTPUT, set(patterns))

    def read(self, final: bool) -> None:
        with self._log.open("rb") as file:
            file.seek(self._offset)
            while chunk := file.read(_CHUNK):
                self._offset += len(chunk)
                *lines, self._rest = re.split(rb"[\r\n]", self._rest[-_CHUNK:] + chunk)
                self._search(lines)
        if final:
            self._search([self._rest])

    def warnings(self) -> Iterator[str]:
        for name, count in self._counts.items():
            if name in self._misfits:
                text = self._misfits[name]
                yield f"The pattern for '{name}' caught {text[:40]!r}, which is not a number."
            elif not count:
                yield f"The pattern for '{name}' matched no line of a trial's output."

    def _search(self, lines: list[bytes]) -> None:
        points: dict[int, dict[str, float]] = {}
        for line in lines:
            text = _COLOUR.sub("", line.decode(errors="replace"))
            for name, pattern in self._patterns.items():
                for match in pattern.finditer(text):
                    if point := self._point(name, match):
                        points.setdefault(point[0], {})[name] = point[1]
        claims.offer(claims.OUTPUT, list(points.items()))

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
