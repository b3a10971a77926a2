"""Keeps a sweep within `max_gpu_hours`, by the sums in `remote/policy/budget.py`."""

from collections.abc import Iterator

from ...remote.policy.budget import affordable, after_running, spendable
from ..records import Intent, Record
from ..scheduling.pool import Pool
from ..sweep import WHOLE, Sweep
from ..trial import Trial
from .rule import Rule


class MaxGpuHours(Rule):
    """Sets how many trials a sweep can afford, and pauses it when that is none."""

    reads_clock = True

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.budget.hours is not None

    def is_certain(self, sweep: Sweep, trial: Trial) -> bool:
        return True  # the relay keeps to the budget too

    def review(self, pool: Pool, sweep: Sweep, now: float) -> Iterator[Record]:
        budget, gpus = sweep.budget, sweep.parts / WHOLE
        if budget.hours is None or sweep.intent == "cancelled":
            return
        places = [trial.placement for trial in sweep.running.values() if trial.placement]
        held = held_seconds(sweep, now)
        slots = pool.profile.slots if pool.profile.traits.holds_idle_devices else 0
        devices = max(sweep.holding * gpus, max(pool.requested, len(pool.workers)) * slots, gpus)
        left = spendable(budget.hours * 3600, held, devices)
        if left <= 0 and places and not budget.halted:
            pause = _pause(sweep, held, "Its running trials were put back in the queue.")
            yield pause | {"kill": True}
            return
        elapsed = sweep.running_seconds(now)
        each = max([budget.longest, *elapsed])
        left = after_running(left, elapsed, each, gpus, slots, len({p.worker for p in places}))
        budget.affordable = affordable(left, each, gpus, len(places), bool(sweep.counts["done"]))
        budget.is_tight = left < (pool.profile.linger + each) * devices
        if not budget.affordable and not places and sweep.state == "running":
            yield _pause(sweep, held, "One more trial could pass that.")


def held_seconds(sweep: Sweep, now: float) -> float:
    """Count the GPU-seconds that a sweep has spent of its budget."""
    running = sum(sweep.running_seconds(now)) * sweep.parts / WHOLE
    return sweep.used_seconds + sweep.idle_seconds + sweep.budget.unwritten + running


def _pause(sweep: Sweep, held: float, why: str) -> Intent:
    unit = "GPU-hours" if sweep.spec.profile.kind == "gpu" else "slot-hours"
    reason = (
        f"It has held {held / 3600:.3g} of the {sweep.budget.hours:g} {unit} of its budget. {why} "
        "Resume it with a larger max_gpu_hours."
    )
    return {"type": "intent", "intent": "paused", "budget": True, "reason": reason}
