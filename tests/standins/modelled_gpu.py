"""A model of a GPU for trials to compute on: they take turns at it, and share its memory.

It has no more truth than that. A turn is a sleep, and a real GPU may overlap or hinder work in
other ways. The stand-in driver in nvml.c shows the model's memory and utilization.
"""

import fcntl
import os
import struct
import time
from pathlib import Path

SWITCH = 0.03  # a turn is so much longer if the last one was another process's
_TURNS = struct.Struct("ddq")  # the busy seconds so far, when the last turn ends, and its pid


class Context:
    """One process's use of the GPU that CUDA_VISIBLE_DEVICES names, among those in `folder`."""

    def __init__(self, folder):
        self._gpu = Path(folder, os.environ["CUDA_VISIBLE_DEVICES"])
        self._turns = os.open(self._gpu / "turns", os.O_RDWR | os.O_CREAT)
        self._own = self._gpu / "contexts" / str(os.getpid())
        # A context counts while its file is locked, so a killed process frees its memory.
        self._held = os.open(self._own, os.O_RDWR | os.O_CREAT | os.O_TRUNC)
        fcntl.flock(self._held, fcntl.LOCK_EX)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._own.unlink()
        os.close(self._held)
        os.close(self._turns)

    def allocate(self, part):
        """Take this part of the memory, or fail in CUDA's words."""
        total = int((self._gpu / "memory_total").read_text())
        size = int(part * total)
        fcntl.flock(self._turns, fcntl.LOCK_EX)
        try:
            others = sum(map(_size_if_held, set(self._own.parent.iterdir()) - {self._own}))
            if others + size > total or part > float(os.environ.get("GPUFARM_GPU_SHARE", 1)):
                raise RuntimeError(f"CUDA out of memory. Tried to allocate {size >> 20} MiB")
            os.pwrite(self._held, b"%20d" % size, 0)
        finally:
            fcntl.flock(self._turns, fcntl.LOCK_UN)

    def compute(self, seconds):
        """Queue for a turn, and wait until it is over."""
        fcntl.flock(self._turns, fcntl.LOCK_EX)
        last = os.pread(self._turns, _TURNS.size, 0).ljust(_TURNS.size, b"\0")
        busy, free_at, pid = _TURNS.unpack(last)
        seconds *= 1 + SWITCH * (pid != os.getpid())
        end = max(free_at, time.monotonic()) + seconds
        os.pwrite(self._turns, _TURNS.pack(busy + seconds, end, os.getpid()), 0)
        fcntl.flock(self._turns, fcntl.LOCK_UN)
        time.sleep(max(0, end - time.monotonic()))


def _size_if_held(path):
    try:
        with open(path) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0)
    except FileNotFoundError:
        pass
    return 0
