"""Looking for new metrics while a trial runs, and once more at its end."""

from __future__ import annotations

import _thread
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ... import values
from ...job import Job, Outcome
from ...process import reports
from . import claims, fits, naming, trackers
from .events import Events, files_in
from .patterns import Patterns
from .printed import EXACT, Label, Printed

_PAUSE = 0.25
_SHARE = 0.02  # of the time, at most: the folders may hold a whole data set
_LOOKED_AT = 1 << 14
_WAYS_OUT = (b"system", b"spawn", b"fork", b"ctypes")


class _FirstImport:
    """A finder that finds nothing. Until it is asked, a function has no library to write events."""

    def __init__(self) -> None:
        self.came = False
        self.waiting: Callable[[], None] | None = None

    def find_spec(self, *_: object) -> None:
        waiting, self.waiting = self.waiting, None
        if waiting is not None:
            waiting()


_first_import = _FirstImport()


def prepare(has_libraries: bool) -> None:
    fits.follow()
    trackers.follow()
    _first_import.came, _first_import.waiting = has_libraries, None
    if not has_libraries:
        sys.meta_path.insert(0, _first_import)


def _needs_no_import(frozen: str) -> bool:
    """Whether a function may reach other code through what every trial has loaded."""
    try:
        file = os.open(frozen, os.O_RDONLY)
        try:
            start = os.pread(file, _LOOKED_AT, 0)
        finally:
            os.close(file)
    except OSError:  # loading it will say why
        return False
    return len(start) == _LOOKED_AT or any(map(start.__contains__, _WAYS_OUT))


class Watcher:
    def __init__(self, job: Job) -> None:
        self.has_libraries = False  # whether the code may have reached any so far
        self._job, self._pid, self._began = job, os.getpid(), time.time()
        self._files = present = files_in(job.folder)
        self._shipped = set(present)
        fits.look_for(job.metric)
        claims.sources += [Path(path) for path in present if path.endswith(".py")]
        self._events = Events(job.folder, present)
        self._patterns: Patterns | None = None
        program = job.program or {}
        if patterns := program.get("patterns"):
            self._patterns = Patterns(patterns, f"{job.folder}/log", job.first_step, job.metric)
        self._printed: Printed | None = None
        self._printed_label = EXACT
        self._printed_seen = self._printed_sent = 0  # counts of points
        # A function or a cell may yet return the metric, and what it printed is then no result.
        named = (*program.get("variables", ()), *program.get("patterns", ()))
        runs_to_its_end = program.get("run") in ("script", "notebook", "command")
        self._follows_printed = runs_to_its_end and job.metric not in (None, *named)
        self._lock = _thread.allocate_lock()
        self._problem: str | None = None
        if job.program or _first_import.came or _needs_no_import(job.payload["pickle"]):
            self._start()
        else:  # a thread would be a fifth of what a short trial costs
            _first_import.waiting = self._start

    def finish(self) -> list[str]:
        """Read what is left, and give the warnings. Call it once."""
        self._lock.acquire()  # for good, which stops the thread
        trackers.flush()
        self._read(final=True)
        if self._problem:
            return [self._problem]
        return list(self._patterns.warnings()) if self._patterns else []

    def settle(
        self, outcome: Outcome, variables: dict[str, Any], facts: dict[str, list[Any]]
    ) -> None:
        """After `finish`, complete the metrics of a trial that has succeeded."""
        try:
            self._settle(outcome, variables, facts)
        except Exception as error:
            outcome.warnings.append(f"Some metrics of a trial could not be read: {error}.")

    def _settle(
        self, outcome: Outcome, variables: dict[str, Any], facts: dict[str, list[Any]]
    ) -> None:
        job, is_returned = self._job, self._job.metric in outcome.metrics
        for (kept,) in facts.get("kept", ()):
            claims.kept.update(kept)
        if job.metric is not None and not is_returned and not job.rank:
            printed = self._read_printed(final=True)
            naming.settle(job, outcome, variables, facts, printed, self._written())
            label = printed.label()
            if label is not None and (self._printed_sent or self._is_only_source(outcome)):
                self._send_printed(printed, label, len(printed.series[label]))
        for source, results in claims.kept.items():
            for name, value in results.items():
                if reports.owners().get(name, source) == source and name != job.metric:
                    outcome.metrics.setdefault(name, values.encode(value))
        if job.metric is not None and (reports.restarted or len(facts.get("model", ())) > 1):
            naming.last_of_several(job, outcome, facts, self._points_in_log())

    def _is_only_source(self, outcome: Outcome) -> bool:
        return bool(outcome.evidence.get("source", {}).get("kind") == claims.PRINTED)

    def _written(self) -> list[str]:
        return [
            path
            for path in self._files
            if path.endswith((".json", ".jsonl"))
            and not path.startswith(f"{self._job.folder}/checkpoint/")
            and (path not in self._shipped or os.lstat(path).st_mtime > self._began)
        ]

    def _points_in_log(self) -> list[tuple[int, float]]:
        if self._patterns is not None and self._patterns.ranked:
            return self._patterns.ranked
        printed = self._read_printed(final=True)
        label = printed.label()
        return [] if label is None else [point[:2] for point in printed.series[label]]

    def _read_printed(self, final: bool) -> Printed:
        assert self._job.metric is not None
        self._printed = self._printed or Printed(self._job.metric, f"{self._job.folder}/log")
        self._printed.read(final)
        return self._printed

    def _follow_printed(self) -> None:
        """Draw the curve live, one look late, since a better source may come just after a print."""
        printed, seen = self._read_printed(final=False), self._printed_seen
        label = printed.label()
        if label is None or label.qualifier:  # the other qualifier may be yet to come
            return
        self._printed_seen = len(printed.series[label])
        may_come = claims.is_expected(*claims.FITS, claims.WANDB, claims.MLFLOW)
        if not (may_come or self._events.any_written):
            self._send_printed(printed, label, seen)

    def _send_printed(self, printed: Printed, label: Label, end: int) -> None:
        name, first = str(self._job.metric), self._job.first_step
        if self._printed_sent and label != self._printed_label:
            return
        points = list(
            enumerate(printed.series[label][self._printed_sent : end], self._printed_sent)
        )
        claims.offer(claims.PRINTED, [(first + at, {name: point.value}) for at, point in points])
        self._printed_sent, self._printed_label = self._printed_sent + len(points), label

    def _start(self) -> None:
        self.has_libraries = True
        # Not a `threading.Thread`, which code that joins all its threads would wait for.
        if os.getpid() == self._pid:
            _thread.start_new_thread(self._watch, ())

    def _watch(self) -> None:
        spent = 0.0
        while True:
            time.sleep(max(_PAUSE, spent / _SHARE))
            began = time.thread_time()
            with self._lock:
                self._read(final=False)
            spent = time.thread_time() - began

    def _read(self, final: bool) -> None:
        try:
            if self._patterns is not None:
                self._patterns.read(final)
            self._files = files_in(self._job.folder)
            self._events.read(self._files, final)
            if self._follows_printed and not final:
                self._follow_printed()
        except Exception as error:  # no reason to end a trial that is doing well
            self._problem = f"Some metrics of a trial could not be read: {error}."
