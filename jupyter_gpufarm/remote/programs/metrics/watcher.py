"""Looks for new metrics while a trial runs, and once more at its end."""

import _thread
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ... import values
from ...job import Job, Outcome
from ...observe.facts import Facts
from ...trial import reports
from . import claims, fits, naming, trackers
from .patterns import Patterns
from .printed import PrintedCurve
from .tensorboard import Events, files_in

_PAUSE = 0.25
_SHARE = 0.01  # of the time, at most: the log may grow fast, and the folders may hold a data set
_CLOCK_TICK = 0.01  # by which the time of a file may lag
_SEARCHED = 1 << 14  # bytes of a pickled function
# With these, a function can run other code without importing anything.
_RUNS_OTHER_CODE = (b"system", b"spawn", b"fork", b"ctypes")


class _FirstImport:
    """An import finder that only calls `waiting` at the first import of any new module.

    Until then a function has no library that could write metrics, so nothing needs watching.
    """

    def __init__(self) -> None:
        self.is_past = False  # whether the template has imported libraries already
        self.waiting: Callable[[], None] | None = None

    def find_spec(self, *_: object) -> None:
        waiting, self.waiting = self.waiting, None
        if waiting is not None:
            waiting()


_first_import = _FirstImport()


def prepare(has_libraries: bool) -> None:
    fits.follow()
    trackers.follow()
    _first_import.is_past, _first_import.waiting = has_libraries, None
    if not has_libraries:
        sys.meta_path.insert(0, _first_import)


def _may_run_other_code(pickled: str) -> bool:
    """Say whether a pickled function may reach a library without an import that we would see."""
    try:
        with open(pickled, "rb", buffering=0) as file:
            start = file.read(_SEARCHED)
    except OSError:  # loading it will say why
        return False
    return len(start) == _SEARCHED or any(word in start for word in _RUNS_OTHER_CODE)


class Watcher:
    """Reads a trial's log and event files on a thread, and completes its metrics at the end."""

    def __init__(self, job: Job) -> None:
        self.has_libraries = False  # whether the code may have reached any so far
        self._job, self._pid, self._began = job, os.getpid(), time.time()
        self._events: Events | None = None
        self._patterns: Patterns | None = None
        self._printed: PrintedCurve | None = None
        self._lock = _thread.allocate_lock()
        self._problem: str | None = None
        if job.program or _first_import.is_past or _may_run_other_code(job.payload["pickle"]):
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

    def settle(self, outcome: Outcome, variables: dict[str, Any], facts: Facts) -> None:
        """After `finish`, complete the metrics of a trial that has succeeded."""
        job = self._job
        try:
            for (kept,) in facts.get("kept", ()):
                claims.kept.update(kept)
            if job.metric is not None and not job.rank:
                self._settle_ranking(outcome, variables, facts)
            for source, results in claims.kept.items():
                for name, value in results.items():
                    if reports.owners().get(name, source) == source and name != job.metric:
                        outcome.metrics.setdefault(name, values.encode(value))
        except Exception as error:
            outcome.warnings.append(f"Some metrics of a trial could not be read: {error}.")

    def _settle_ranking(self, outcome: Outcome, variables: dict[str, Any], facts: Facts) -> None:
        job, is_returned = self._job, self._job.metric in outcome.metrics
        may_have_folds = reports.restarted or len(facts.get("model", ())) > 1
        if is_returned and not may_have_folds:
            return
        curve = self._printed or self._new_curve()
        curve.lines.read(final=True)
        if not is_returned:
            naming.settle(job, outcome, variables, facts, curve.lines, self._written_json())
            source = outcome.evidence.get("source")
            curve.complete(source is not None and source["kind"] == claims.PRINTED)
        if may_have_folds:
            in_log = (self._patterns and self._patterns.ranked) or curve.points()
            naming.last_of_several(job, outcome, facts, in_log)

    def _new_curve(self) -> PrintedCurve:
        job = self._job
        return PrintedCurve(str(job.metric), f"{job.folder}/log", job.first_step)

    def _written_json(self) -> list[str]:
        """List the JSON files that the trial wrote. Shipped ones are older: they are back-dated."""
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
        if job.kind in ("script", "notebook", "command") and job.metric not in named:
            self._printed = self._new_curve()
        # Avoid `threading`: code that joins all its threads would wait for this one for ever.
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
