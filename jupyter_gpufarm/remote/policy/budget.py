"""Works out what a budget of GPU-seconds still allows.

A trial starts only if it and the running ones fit, each taken to be as long as the longest so far.
If they run longer still, they are killed just before the budget is passed.
"""

import math

_KILL_SECONDS = 7.0  # from the decision until a trial that ignores SIGTERM is gone
_FIRST_GUESS = 3600.0  # how long a trial may take, until one is done
_MOST_KEPT_BACK = 0.2  # of a very small budget


def spendable(whole: float, held: float, devices: float) -> float:
    """Return the GPU-seconds that are left, less those that it takes to stop the trials."""
    return whole - held - min(_KILL_SECONDS * devices, _MOST_KEPT_BACK * whole)


def after_running(
    left: float, elapsed: list[float], each: float, gpus: float, slots: int, workers: int
) -> float:
    """Return what remains of `left` once the running trials have taken `each` seconds.

    `slots` is the GPUs that are paid for with each of the `workers` that they run on.
    """
    # The last trial on a worker may keep all its other GPUs waiting.
    waiting = (-gpus % slots if slots else 0) * max(1, workers)
    return left - sum(each - seconds for seconds in elapsed) * gpus - waiting * each


def affordable(left: float, each: float, gpus: float, running: int, any_done: bool) -> float:
    """Count the further trials that may start. `left` comes from `after_running`."""
    count = 0 if left <= 0 else left // (each * gpus) if each else math.inf
    if any_done or not count:
        return count
    # Started all at once, they could all be killed short of their end.
    at_once = max(1, left // (max(_FIRST_GUESS, 2 * each) * gpus))
    return min(count, max(0, at_once - running))
