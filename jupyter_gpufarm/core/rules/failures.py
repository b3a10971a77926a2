"""Acts on what a sweep's `FailureWatch` finds: reruns trials, sets devices aside, or pauses."""

from collections.abc import Iterator

from ...remote.policy.failure_watch import AT_THE_START, WAIT_FOR_A_WORKER
from ..records import Record
from ..scheduling.pool import Pool
from ..sweep import Sweep
from ..trial import Trial
from .rule import Rule


class Failures(Rule):
    """Keeps a bad device, or a fault that every trial meets, from using up the sweep."""

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.intent != "cancelled"

    def is_certain(self, sweep: Sweep, trial: Trial) -> bool:
        return True  # the relay keeps the same watch

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        verdict = sweep.verdict
        if verdict.pardoned:
            yield from pardon(sweep, [run.trial for run in verdict.pardoned])
        if verdict.set_aside:
            yield {"type": "set_aside", "devices": verdict.set_aside}
        if sweep.watch.has_failed_everywhere:
            yield from _pause_once_idle(sweep)

    def review(self, pool: Pool, sweep: Sweep, now: float) -> Iterator[Record]:
        for device in sorted(sweep.watch.devices.aside):
            text = (
                f"{pool.labels.get(device, device)} is set aside: trials that failed on it work "
                "elsewhere. They were run again at no cost to `retries`. Tell your admin."
            )
            if sweep.devices_per_trial > 1:
                text += " The fault may be in another device of those trials."
            yield {"type": "note", "key": f"set aside {device}", "level": "warning", "text": text}
        if sweep.watch.has_canary:
            text = "After many failures in a row, a trial that had worked was run again as a check."
            yield {"type": "note", "key": "canary", "level": "info", "text": text}
        if not sweep.watch.is_broken:
            return
        is_coming = len(pool.usable()) < pool.requested
        is_coming &= now - sweep.failed_at < WAIT_FOR_A_WORKER
        if not is_coming and not pool.fits(sweep, pool.avoided(sweep)):
            yield from _pause_once_idle(sweep)


def pardon(sweep: Sweep, trials: list[str]) -> Iterator[Record]:
    """Take back these trials' last failure, and the stops that it has caused."""
    trials = [
        name for name in trials if name in sweep.trials and sweep.trials[name].state != "done"
    ]
    failed = {sweep.trials[name].config for name in trials if name in sweep.failed}
    if stopped := [c for c in sorted(failed & sweep.stops.keys()) if not sweep.target_met]:
        yield {"type": "revive", "configs": stopped}
    if trials:
        yield {"type": "pardon", "trials": trials}


def _pause_once_idle(sweep: Sweep) -> Iterator[Record]:
    """Pause, but not while a trial runs: its success would show that the sweep works."""
    if sweep.state != "running" or sweep.running:
        return
    streak = sweep.watch.streak
    if sweep.watch.worked:
        count = sum(run.trial in sweep.trials for run in streak)
        reason = (
            f"The last {count} trials failed, though earlier ones worked, so the rest wait. "
            "If something has changed, such as a token that expired, mend it and resume: those "
            "trials run again, and so do the rest."
        )
    else:
        is_alike = len({run.cause for run in streak}) == 1
        alike = f"{AT_THE_START} trials failed the same way"
        how = alike if is_alike else f"{len(streak)} trials failed"
        reason = (
            f"The first {how}, so the rest wait. "
            "Mend the cause and call retry(code=...), or resume to go on regardless."
        )
    yield {"type": "intent", "intent": "paused", "early_failures": True, "reason": reason}
