"""Looking for new metrics while a trial runs, and once more at its end."""

from __future__ import annotations

import _thread
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from ...job import Job
from . import claims, fits
from .events import Events, files_in
from .patterns import Patterns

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
        self._pid = os.getpid()
        present = files_in(job.folder)
        claims.sources += [Path(path) for path in present if path.endswith(".py")]
        self._events = Events(job.folder, present)
        self._patterns: Patterns | None = None
        if patterns := job.program and job.program.get("patterns"):
            self._patterns = Patterns(patterns, Path(job.folder, "log"), job.first_step)
        self._lock = _thread.allocate_lock()
        self._problem: str | None = None
        if job.program or _first_import.came or _needs_no_import(job.payload["pickle"]):
            self._start()
        else:  # a thread would be a fifth of what a short trial costs
            _first_import.waiting = self._start

    def finish(self) -> list[str]:
        """Read what is left, and give the warnings. Call it once."""
        self._lock.acquire()  # for good, which stops the thread
        self._read(final=True)
        if self._problem:
            return [self._problem]
        return list(self._patterns.warnings()) if self._patterns else []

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
            self._events.read(final)
        except Exception as error:  # no reason to end a trial that is doing well
            self._problem = f"Some metrics of a trial could not be read: {error}."
