"""Keeps a sweep within `max_gpu_hours`.

A trial starts only if it and the running ones fit, each taken to be as long as the longest so far.
If they run longer still, they are killed just before the budget is passed.
"""

import math
from collections.abc import Iterator

from ..records import Intent, Record
from ..scheduling.pool import Pool
from ..sweep import WHOLE, Sweep
from .rule import Rule

_KILL_SECONDS = 7.0  # from the decision until a trial that ignores SIGTERM is gone
_FIRST_GUESS = 3600.0  # how long a trial may take, until one is done
_MOST_KEPT_BACK = 0.2  # of a very small budget


class MaxGpuHours(Rule):
    """Sets how many trials a sweep can afford, and pauses it when that is none."""

    reads_clock = True

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.budget.hours is not None

    def review(self, pool: Pool, sweep: Sweep, now: float) -> Iterator[Record]:
        budget, gpus = sweep.budget, sweep.parts / WHOLE
        if budget.hours is None or sweep.intent == "cancelled":
            return
        places = [trial.placement for trial in sweep.running.values() if trial.placement]
        elapsed = [max(0.0, now - place.started) for place in places]
        held = sweep.used_seconds + sweep.idle_seconds + budget.unwritten + sum(elapsed) * gpus
        slots = pool.profile.slots if pool.profile.traits.holds_idle_devices else 0
        devices = max(len(places) * gpus, max(pool.requested, len(pool.workers)) * slots, gpus)
        whole = budget.hours * 3600
        left = whole - held - min(_KILL_SECONDS * devices, _MOST_KEPT_BACK * whole)
        if left <= 0 and places and not budget.halted:
            pause = _pause(sweep, held, "Its running trials were put back in the queue.")
            yield pause | {"kill": True}
            return
        each = max([budget.longest, *elapsed])
        # The last trial on a worker may keep all its other GPUs waiting.
        beside = -gpus % slots if slots else 0
        waiting = beside * max(1, len({place.worker for place in places}))
        left -= sum(each - seconds for seconds in elapsed) * gpus + waiting * each
        budget.affordable = 0 if left <= 0 else left // (each * gpus) if each else math.inf
        if not sweep.counts["done"] and budget.affordable:
            # Started all at once, they could all be killed short of their end.
            at_once = max(1, left // (max(_FIRST_GUESS, 2 * each) * gpus))
            budget.affordable = min(budget.affordable, max(0, at_once - len(places)))
        budget.is_tight = left < (pool.profile.linger + each) * devices
        if not budget.affordable and not places and sweep.state == "running":
            yield _pause(sweep, held, "One more trial could pass that.")


def _pause(sweep: Sweep, held: float, why: str) -> Intent:
    unit = "GPU-hours" if sweep.spec.profile.kind == "gpu" else "slot-hours"
    reason = (
        f"It has held {held / 3600:.3g} of the {sweep.budget.hours:g} {unit} of its budget. {why} "
        "Resume it with a larger max_gpu_hours."
    )
    return {"type": "intent", "intent": "paused", "budget": True, "reason": reason}
