"""Finds, adopts and ends the descendants of a process. Workers' Pythons may have no psutil."""

import ctypes
import os
import signal
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

_PR_SET_PDEATHSIG = 1
_SIGKILL = int(signal.SIGKILL)
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)
_prctl = _libc.prctl
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


class Process(NamedTuple):
    """One process, as /proc shows it."""

    pid: int
    parent: int
    session: int
    alive: bool


def adopt_orphans() -> None:
    """Become the parent of each descendant whose own parent ends, so that none gets away."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with(parent: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, _SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def everyone() -> Iterator[Process]:
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", buffering=0) as file:
            fields = file.read(2048).rpartition(b")")[2].split()
            # A process whose first thread has ended shows as a zombie while the others go on.
            alive = fields[0] not in b"ZX" or int(fields[17]) > 1
            yield Process(int(name), int(fields[1]), int(fields[3]), alive)


def descendants(
    root: int, sparing: Collection[int] = (), among: Iterable[Process] | None = None
) -> list[int]:
    """List the live processes under `root`, parents first, without the branches of `sparing`."""
    children = defaultdict(list)
    for process in everyone() if among is None else among:
        if process.pid not in sparing:
            children[process.parent].append(process)
    found = children.pop(root, [])
    for process in found:
        found.extend(children.pop(process.pid, []))
    return [process.pid for process in found if process.alive]


def send(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def reap() -> tuple[dict[int, int], bool]:
    """Return the exit codes of the children that have ended, by pid, and whether any is left."""
    ended: dict[int, int] = {}
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return ended, False
        if not pid:
            return ended, True
        ended[pid] = os.waitstatus_to_exitcode(status)


def child_signals() -> int:
    """Open a descriptor that is readable once a child has ended. The process needs one thread."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
    signals = (ctypes.c_ulong * 16)(1 << signal.SIGCHLD - 1)
    descriptor: int = _libc.signalfd(-1, signals, os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
