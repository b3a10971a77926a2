"""Judges from telemetry whether an attempt uses its GPU, and whether it has stalled."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from ..gpu.devices import Reading
from ..trial import thinning

_UTILIZATION_LAG = 2.0  # NVML's figure can still be that of the trial before
_BUSY_CPU = 0.02  # of a core


class ReportCount:
    """Counts the lines of a growing file of reports, and reads the time of the last."""

    def __init__(self) -> None:
        self.count, self.at = 0, 0.0
        self._offset = 0

    def update(self, path: Path) -> None:
        with contextlib.suppress(OSError, ValueError, IndexError), open(path, "rb") as file:
            file.seek(self._offset)
            # Beyond the budget, reports are thinned by the clock and tell nothing of the pace.
            lines = file.read(max(0, thinning.BUDGET - self._offset)).split(b"\n")[:-1]
            self._offset += sum(map(len, lines)) + len(lines)
            self.at = float(lines[-1].split(b",", 2)[1])
            self.count += len(lines)


class Activity:
    """One attempt's signs of life. `telemetry` updates it every second."""

    def __init__(self, stall_after: float) -> None:
        self.gpu_seen_busy = False
        self.cpu: float | None = None  # cores in use
        self.memory: int | None = None
        self.reports = ReportCount()
        self._stall_after = stall_after
        self._began = self._observed = self._active = self._wrote = time.monotonic()
        self._cpu_seconds: dict[int, float] = {}
        self._written = 0
        self._writes = 0
        self._longest_pause = 0.0
        # Its own time passes more slowly while it shares its GPU: (when, own time then, crowd).
        self._clock = self._began, 0.0, 1
        self._wrote_own = 0.0

    @property
    def age(self) -> float:
        return time.monotonic() - self._began

    def own_time(self) -> float:
        """Count the seconds so far, each divided by the trials that shared its GPU by "auto"."""
        at, own, crowd = self._clock
        return own + (time.monotonic() - at) / crowd

    def share_with(self, crowd: int) -> None:
        """Note how many trials are on its GPU now, with itself."""
        self._clock = time.monotonic(), self.own_time(), crowd

    def after(self, seconds: float, call: Callable[..., object], *args: Any) -> asyncio.Task[None]:
        """Call a function after so many seconds of its own time, unless the task is cancelled."""
        due = self.own_time() + seconds

        async def wait() -> None:
            while (left := due - self.own_time()) > 0:
                await asyncio.sleep(max(left, 0.01))
            call(*args)

        return asyncio.create_task(wait())

    @property
    def stalled_for(self) -> float | None:
        """Seconds without output, if it is idle too or that is ten times its longest pause."""
        silent, own = time.monotonic() - self._wrote, self.own_time() - self._wrote_own
        # A deadlock can spin at 100%, so being busy alone does not show progress.
        unusual = self._writes >= 3 and own > 10 * self._longest_pause
        return silent if self.is_hung or (unusual and own > self._stall_after) else None

    @property
    def is_hung(self) -> bool:
        """Whether it has neither written nor computed for `stall_after`."""
        return time.monotonic() - max(self._wrote, self._active) > self._stall_after

    def observe(self, pids: list[int], readings: list[Reading], written: int) -> None:
        """Take in one sample. `written` is the size of its log and reports so far."""
        now = time.monotonic()
        seconds, memory = {}, 0
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                seconds[pid] = sum(process.cpu_times()[:2])
                memory += process.memory_info().rss
        spent = sum(total - self._cpu_seconds.get(pid, 0) for pid, total in seconds.items())
        self.cpu, self.memory = spent / max(now - self._observed, 0.1), memory
        self._cpu_seconds, self._observed = seconds, now
        computing = now - self._began > _UTILIZATION_LAG and any(r.utilization for r in readings)
        self.gpu_seen_busy |= computing or any(reading.processes for reading in readings)
        if computing or self.cpu > _BUSY_CPU:
            self._active = now
        if written != self._written:
            self._longest_pause = max(self._longest_pause, self.own_time() - self._wrote_own)
            self._written, self._wrote, self._wrote_own = written, now, self.own_time()
            self._writes += 1
