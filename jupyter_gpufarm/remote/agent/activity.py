"""Judges from telemetry whether an attempt uses its GPU, and whether it has stalled."""

import contextlib
import time

import psutil

from ..gpu.devices import Reading

_UTILIZATION_LAG = 2.0  # NVML's figure can still be that of the trial before
_BUSY_CPU = 0.02  # of a core


class Activity:
    """One attempt's signs of life. `telemetry` updates it every second."""

    def __init__(self, stall_after: float) -> None:
        self.gpu_seen_busy = False
        self.cpu: float | None = None  # cores in use
        self.memory: int | None = None
        self._stall_after = stall_after
        self._began = self._observed = self._active = self._wrote = time.monotonic()
        self._cpu_seconds: dict[int, float] = {}
        self._written = 0
        self._writes = 0
        self._longest_pause = 0.0

    @property
    def stalled_for(self) -> float | None:
        """Seconds without output, if it is idle too or that is ten times its longest pause."""
        silent = time.monotonic() - self._wrote
        # A deadlock can spin at 100%, so being busy alone does not show progress.
        unusual = self._writes >= 3 and silent > 10 * self._longest_pause
        return silent if self.is_hung or (unusual and silent > self._stall_after) else None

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
            self._longest_pause = max(self._longest_pause, now - self._wrote)
            self._written, self._wrote = written, now
            self._writes += 1
