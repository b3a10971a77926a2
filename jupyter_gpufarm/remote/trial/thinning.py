"""Limits the size of a tight loop's reports, without losing any metric's last value."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

BUDGET = 16 << 20  # all is kept up to this size, which is some 400,000 reports
_FIRST_INTERVAL = 0.01
_DOUBLING = 1 << 20  # the interval doubles with each further megabyte, so the file all but stops
_MOST_NAMES = 1000
WARNING = (
    "A trial reported over 16 MB, so later points of its curves were thinned. The last value of "
    "each metric is kept. Report less often to keep them all."
)


class Thinner:
    """Chooses the reports that are kept, and saves the last skipped values in case of a kill."""

    def __init__(self, reports: str) -> None:
        self._file = os.open(f"{reports}.last-{os.getpid()}", os.O_WRONLY | os.O_CREAT, 0o600)
        self._kept_at: dict[str, float] = {}
        self._left_out: dict[str, tuple[int, float, Any]] = {}

    def keeps(self, step: int, metrics: Mapping[str, Any], size: int) -> bool:
        """Say whether to keep a report. Each metric has its own timer, so rare ones survive."""
        now = time.time()
        interval = _FIRST_INTERVAL * 2 ** min((size - BUDGET) / _DOUBLING, 60)
        for name in metrics:
            if len(self._kept_at) < _MOST_NAMES:
                self._kept_at.setdefault(name, 0.0)
        names = [name for name in metrics if name in self._kept_at]
        due = any(now - self._kept_at[name] >= interval for name in names)
        for name in names:
            if due:
                self._kept_at[name] = now
                self._left_out.pop(name, None)
            else:
                self._left_out[name] = step, round(now, 3), metrics[name]
        os.pwrite(self._file, json.dumps(self._left_out).encode() + b"\n", 0)
        return due


def complete(reports: Path) -> bool:
    """Append the last skipped values once a trial has ended. Say whether anything was thinned."""
    if not reports.exists() or reports.stat().st_size <= BUDGET:
        return False
    rows: dict[tuple[float, int], dict[str, Any]] = {}
    for name, (step, at, value) in _left_out(reports):
        rows.setdefault((at, step), {})[name] = value
    with open(reports, "a") as file:
        file.writelines(json.dumps([step, at, rows[at, step]]) + "\n" for at, step in sorted(rows))
    return True


def _left_out(reports: Path) -> Iterator[tuple[str, Any]]:
    for path in reports.parent.glob(f"{reports.name}.last-*"):
        with suppress(ValueError):
            yield from json.loads(path.read_bytes().partition(b"\n")[0]).items()
