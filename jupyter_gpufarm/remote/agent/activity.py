"""Signs of life of one attempt: whether it uses its GPU, and whether it has stalled."""

from __future__ import annotations

import contextlib
import time

import psutil

from ..gpu.devices import Reading

_UTILIZATION_LAG = 2.0  # NVML's figure can still be that of the trial before
_BUSY_CPU = 0.02  # of a core


class Activity:
    def __init__(self, stall_after: float) -> None:
        self.gpu_seen_busy = False
        self.cpu: float | None = None  # cores in use
        self.memory: int | None = None
        self._stall_after = stall_after
        self._began = self._looked = self._active = self._spoke = time.monotonic()
        self._cpu_seconds: dict[int, float] = {}
        self._said = 0
        self._times_spoken = 0
        self._longest_pause = 0.0

    @property
    def stalled_for(self) -> float | None:
        """How long it has been silent, if it is also idle, or silent far beyond its habit."""
        now = time.monotonic()
        silent = now - self._spoke
        # A deadlock can spin at 100%, so being busy alone does not show progress.
        unusual = self._times_spoken >= 3 and silent > 10 * self._longest_pause
        idle = now - self._active > self._stall_after
        return silent if silent > self._stall_after and (idle or unusual) else None

    def observe(self, pids: list[int], readings: list[Reading], said: int) -> None:
        """`said` is the size of its log and reports so far."""
        now = time.monotonic()
        seconds, memory = {}, 0
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                seconds[pid] = sum(process.cpu_times()[:2])
                memory += process.memory_info().rss
        spent = sum(total - self._cpu_seconds.get(pid, 0) for pid, total in seconds.items())
        self.cpu, self.memory = spent / max(now - self._looked, 0.1), memory
        self._cpu_seconds, self._looked = seconds, now
        computing = now - self._began > _UTILIZATION_LAG and any(r.utilization for r in readings)
        self.gpu_seen_busy |= computing or any(reading.processes for reading in readings)
        if computing or self.cpu > _BUSY_CPU:
            self._active = now
        if said != self._said:
            self._longest_pause = max(self._longest_pause, now - self._spoke)
            self._said, self._spoke = said, now
            self._times_spoken += 1
