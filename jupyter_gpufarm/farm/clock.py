"""Tells the farm the time of day, without the jumps that the machine's clock may make.

Every time that goes to the engine, or is compared with one of the engine's, comes from `now`.
"""

import time

# Both count the time in which a laptop sleeps, as its cluster's bill does. The second is for macOS.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_offset = time.time() - time.clock_gettime(_STEADY)


def now() -> float:
    """Give the time of day at the last `reset`, plus the seconds that have passed since."""
    return _offset + time.clock_gettime(_STEADY)


def reset() -> None:
    """Agree with the machine's clock again. Call it only while no sweep or cluster is timed."""
    global _offset
    _offset = time.time() - time.clock_gettime(_STEADY)
