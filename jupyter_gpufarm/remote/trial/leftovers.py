"""Waits for the threads and processes that the code left running, for `exiting`.

Python would wait for ever. That is right for a thread that saves a file or trains, but a monitor or
a prefetcher would never free the GPU. So we wait only while they use the CPU.
"""

import math
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

from ..spawn import process_tree

_LOOK_EVERY = 0.5  # seconds
_BUSY = 0.1  # of a core
_BEFORE_TIMEOUT = 2.0  # seconds that are left to hand over the result


class Limits(NamedTuple):
    """How many seconds to wait for leftovers that are idle, and in all for busy ones."""

    idle: float
    busy: float


AFTER_FUNCTION = Limits(idle=4, busy=60)  # its result is in hand
AFTER_PROGRAM = Limits(idle=15, busy=math.inf)  # a thread may be doing all of its work


class _GaveUp(BaseException):
    """Interrupts the wait once a limit is passed."""


def wait(limits: Limits, deadline: float) -> list[str]:
    """Wait for them, and return a warning if we gave up. The trial times out at `deadline`."""
    threading = sys.modules.get("threading")
    if threading is None:
        return []
    if not (_threads() or _processes()):
        threading._shutdown()
        return []
    previous = signal.signal(signal.SIGALRM, _Clock(limits, deadline - _BEFORE_TIMEOUT).check)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, _LOOK_EVERY, _LOOK_EVERY)
            threading._shutdown()  # it also tells the pools of `concurrent.futures` to end
            for process in _processes():
                process.join()
        finally:
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
    except _GaveUp:
        return _give_up()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return []


class _Clock:
    """Checks the limits at each SIGALRM, and raises `_GaveUp` once one is passed."""

    def __init__(self, limits: Limits, deadline: float) -> None:
        self._limits, self._deadline = limits, deadline
        self._began = self._looked = self._busy_at = time.monotonic()
        self._cpu = _cpu_seconds()

    def check(self, *_: object) -> None:
        now, cpu = time.monotonic(), _cpu_seconds()
        is_busy = abs(cpu - self._cpu) >= _BUSY * (now - self._looked)
        self._cpu, self._looked = cpu, now
        self._busy_at = now if is_busy else self._busy_at
        may_be_training = is_busy and self._limits.busy == math.inf
        if (
            now - self._busy_at >= self._limits.idle
            or now - self._began >= self._limits.busy
            or (now >= self._deadline and not may_be_training)
        ):
            raise _GaveUp


def _give_up() -> list[str]:
    names = [f"the thread '{thread.name}'" for thread in _threads()]
    for process in _processes():
        names.append(f"the process '{process.name}'")
        process.kill()
    text = (
        f"The code ended and left {', '.join(names[:3])} running, so the trial ended that and kept "
        "its result. Stop it before the end, or start it with daemon=True."
    )
    return [text] if names else []


def _threads() -> list[Any]:
    threading = sys.modules["threading"]
    own = threading.current_thread()
    return [thread for thread in threading.enumerate() if not thread.daemon and thread is not own]


def _processes() -> list[Any]:
    module = sys.modules.get("multiprocessing.process")
    return [child for child in module.active_children() if not child.daemon] if module else []


def _cpu_seconds() -> float:
    """Return the CPU time of the trial's other threads and of its descendants."""
    ticks = 0
    for pid in process_tree.descendants(os.getpid()):
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
            ticks += sum(map(int, file.read().rpartition(b")")[2].split()[11:13]))
    return time.process_time() - time.thread_time() + ticks / os.sysconf("SC_CLK_TCK")
