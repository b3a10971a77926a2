"""Pauses a sweep after its first trial, so that the user can look at it."""

from collections.abc import Iterator

from ..records import Record
from ..sweep import Sweep
from ..trial import Trial
from .rule import Rule


class Probe(Rule):
    """Pauses after one trial, if the user wanted to see one first."""

    title = "trying one trial first"

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.probing

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        if trial.state != "queued" and sweep.to_start:
            seconds = trial.past[-1].ending["seconds"]
            how = "failed" if trial.state == "failed" else f"took {seconds:.0f} s"
            reason = f"The first trial {how}. Resume to run the other {sweep.to_start:,}."
            yield {"type": "intent", "intent": "paused", "reason": reason}
