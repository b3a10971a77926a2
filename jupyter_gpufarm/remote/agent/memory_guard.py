"""Ends the largest trial before the worker reaches its memory limit.

At the limit Kubernetes kills the whole container. All its trials would count as lost and run
again, the one that needs too much among them.
"""

import asyncio
import time
from collections.abc import Collection

from ..job import Outcome
from ..spawn import exit_reasons, memory, process_tree
from ..spawn.memory import Usage, in_words
from .attempt import Attempt

_QUICKEST, _SLOWEST = 0.01, 0.2  # seconds between two looks
_FASTEST_GROWTH = 10 * 2**30  # bytes a second
_RELEASE = 5.0  # seconds that an ended trial gets to give its memory back


async def watch(attempts: Collection[Attempt]) -> None:
    """Guard `attempts`, a live view, until cancelled. Return at once if there is no limit."""
    cgroups = memory.limited_cgroups()
    while cgroups:
        pause = _SLOWEST
        for cgroup in cgroups if attempts else ():
            if (usage := cgroup.usage()) is None:
                continue
            if (spare := _spare(usage)) >= 0:
                pause = min(pause, spare / _FASTEST_GROWTH)
            elif ended := await _end_largest(attempts, cgroup):
                await _until_released(ended, cgroup)
                pause = 0
        await asyncio.sleep(max(pause, _QUICKEST))


def reserve(limit: int) -> int:
    """Return the bytes to keep free. A trial goes on growing while we find and end it."""
    return min(max(limit // 20, 256 * 2**20), limit // 8)


def _spare(usage: Usage) -> int:
    return usage.room - reserve(usage.limit)


async def _end_largest(attempts: Collection[Attempt], cgroup: memory.Cgroup) -> Attempt | None:
    """End the largest trial, unless the trials hold too little for that to help."""
    running = [attempt for attempt in attempts if attempt.is_computing]
    sizes = await asyncio.to_thread(_sizes, running) if running else {}
    if (usage := cgroup.usage()) is None or _spare(usage) >= 0:  # measuring takes a moment
        return None
    # Other programs may share the cgroup, as a notebook does on a workstation.
    if sum(sizes.values()) < reserve(usage.limit):
        return None
    largest = max(sizes, key=sizes.__getitem__)
    largest.stop(_out_of_memory(sizes[largest], usage), grace=0)
    if largest.process is not None:
        largest.process.terminate(0)  # it may have been in the grace period of an earlier stop
    return largest


async def _until_released(ended: Attempt, cgroup: memory.Cgroup) -> None:
    """Wait for its memory to come back, so that no neighbour is ended for the same shortage."""
    deadline = time.monotonic() + _RELEASE
    while ended.is_computing and time.monotonic() < deadline:
        if (usage := cgroup.usage()) is None or _spare(usage) >= 0:
            return
        await asyncio.sleep(_QUICKEST)


def _sizes(attempts: list[Attempt]) -> dict[Attempt, int]:
    """Measure the memory of each attempt's processes. Blocks."""
    everyone = list(process_tree.everyone())
    return {
        attempt: sum(map(memory.held_by, attempt.process.pids(everyone)))
        for attempt in attempts
        if attempt.process is not None
    }


def _out_of_memory(size: int, usage: Usage) -> Outcome:
    rest = usage.used - size
    shared = f" Other trials and programs used {in_words(rest)}." * (rest > usage.limit // 4)
    return Outcome(
        f"The trial was ended as the worker ran out of memory: it used {in_words(size)}, and the "
        f"limit is {in_words(usage.limit)}.{shared} {exit_reasons.USE_LESS_MEMORY}",
        cause=exit_reasons.OUT_OF_MEMORY,
    )
