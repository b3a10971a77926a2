"""The rules that pause a sweep after its first trials, so that the user can look at them."""

import itertools
from collections.abc import Iterator

from ..records import Record
from ..sweep import Sweep
from ..trial import Trial
from .rule import Rule

EARLY_FAILURES = 3


class Probe(Rule):
    """Pauses after one trial, if the user wanted to see one first."""

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.probing

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        if trial.state != "queued" and sweep.to_start:
            seconds = trial.past[-1].ending["seconds"]
            how = "failed" if trial.state == "failed" else f"took {seconds:.0f} s"
            reason = f"The first trial {how}. Resume to run the other {sweep.to_start:,}."
            yield {"type": "intent", "intent": "paused", "reason": reason}


class EarlyFailures(Rule):
    """Pauses once, if the first trials all failed the same way and nothing has worked."""

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.guarded and not sweep.counts["done"]

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        causes = {each.cause for each in itertools.islice(sweep.trials.values(), EARLY_FAILURES)}
        if len(causes) == 1 and None not in causes and sweep.next_trial() is not None:
            reason = (
                f"The first {EARLY_FAILURES} trials failed the same way, so the rest wait. "
                "Fix the cause and launch again, or resume to go on regardless."
            )
            yield {"type": "intent", "intent": "paused", "early_failures": True, "reason": reason}
