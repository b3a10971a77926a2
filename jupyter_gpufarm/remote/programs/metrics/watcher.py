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
from ...trial import reports
from . import claims, fits, naming, trackers
from .patterns import Patterns
from .printed_curve import PrintedCurve
from .tensorboard import Events, files_in

_PAUSE = 0.25
_SHARE = 0.02  # of the time, at most: the folders may hold a whole data set
_CLOCK_TICK = 0.01  # by which the time of a file may lag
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
        self._events: Events | None = None
        self._patterns: Patterns | None = None
        self._printed: PrintedCurve | None = None
        self._lock = _thread.allocate_lock()
        self._problem: str | None = None
        if job.program or _first_import.came or _needs_no_import(job.payload["pickle"]):
            self._start()
        else:  # a thread would be a fifth of what a short trial costs
            _first_import.waiting = self._start

    def finish(self) -> list[str]:
        """Read what is left, and give the warnings. Call it once."""
        self._lock.acquire()  # for good, which stops the thread
        _first_import.waiting = None
        if self.has_libraries:
            trackers.flush()
            self._read(final=True)
        if self._problem:
            return [self._problem]
        return list(self._patterns.warnings()) if self._patterns else []

    def settle(
        self, outcome: Outcome, variables: dict[str, Any], facts: dict[str, list[Any]]
    ) -> None:
        """After `finish`, complete the metrics of a trial that has succeeded."""
        job = self._job
        try:
            for (kept,) in facts.get("kept", ()):
                claims.kept.update(kept)
            if job.metric is not None and not job.rank:
                self._settle_ranking_metric(outcome, variables, facts)
            for source, results in claims.kept.items():
                for name, value in results.items():
                    if reports.owners().get(name, source) == source and name != job.metric:
                        outcome.metrics.setdefault(name, values.encode(value))
        except Exception as error:
            outcome.warnings.append(f"Some metrics of a trial could not be read: {error}.")

    def _settle_ranking_metric(
        self, outcome: Outcome, variables: dict[str, Any], facts: dict[str, list[Any]]
    ) -> None:
        job, is_returned = self._job, self._job.metric in outcome.metrics
        may_have_folds = reports.restarted or len(facts.get("model", ())) > 1
        if is_returned and not may_have_folds:
            return
        curve = self._printed or self._new_curve()
        curve.lines.read(final=True)
        if not is_returned:
            naming.settle(job, outcome, variables, facts, curve.lines, self._written_json())
            curve.complete(outcome.evidence.get("source", {}).get("kind") == claims.PRINTED)
        if may_have_folds:
            in_log = (self._patterns and self._patterns.ranked) or curve.points()
            naming.last_of_several(job, outcome, facts, in_log)

    def _new_curve(self) -> PrintedCurve:
        job = self._job
        return PrintedCurve(str(job.metric), f"{job.folder}/log", job.first_step)

    def _written_json(self) -> list[str]:
        """The agent dates shipped files back, so only those of the trial are this new."""
        configs = tuple(f"/{each['path']}" for each in (self._job.program or {}).get("configs", ()))
        return [
            path
            for path in files_in(self._job.folder)
            if path.endswith((".json", ".jsonl"))
            and not path.endswith(configs)
            and not path.startswith(f"{self._job.folder}/checkpoint/")
            and os.lstat(path).st_mtime > self._began - _CLOCK_TICK
        ]

    def _start(self) -> None:
        job, program = self._job, self._job.program or {}
        self.has_libraries = True
        fits.look_for(job.metric)
        present = files_in(job.folder)
        claims.sources += [Path(path) for path in present if path.endswith(".py")]
        self._events = Events(job.folder, present)
        if patterns := program.get("patterns"):
            self._patterns = Patterns(patterns, f"{job.folder}/log", job.first_step, job.metric)
        # A function or a cell may yet return the metric, and what it printed is then no result.
        named = (None, *program.get("variables", ()), *program.get("patterns", ()))
        if program.get("run") in ("script", "notebook", "command") and job.metric not in named:
            self._printed = self._new_curve()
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
        assert self._events is not None
        try:
            if self._patterns is not None:
                self._patterns.read(final)
            self._events.read(files_in(self._job.folder), final)
            if self._printed is not None and not final:
                self._printed.follow(may_send=not self._events.any_written)
        except Exception as error:  # no reason to end a trial that is doing well
            self._problem = f"Some metrics of a trial could not be read: {error}."
