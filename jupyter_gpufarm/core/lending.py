"""Chooses the trials that the relay may run while the server is away."""

import itertools
from typing import NamedTuple

from ..spec.profile import Profile
from .rules.registry import rules_of
from .sweep import Sweep
from .trial import Trial

MOST_LENT = 10_000
_TOO_MANY = f"at most {MOST_LENT:,} can run without the server"


class Lendable(NamedTuple):
    """Running trials are lent too, so that a lost or failed one can be tried again."""

    trials: list[Trial]  # the running ones, then the queue
    waiting: int  # how many trials that have yet to start are not among them
    why: str  # as in "They wait, since ..."


def lendable(sweep: Sweep, profile: Profile) -> Lendable:
    if sweep.state != "running":
        return Lendable([], sweep.to_start, "the sweep is not running")
    if not profile.finish_alone:
        return Lendable([], sweep.to_start, f"profile '{profile.name}' has `finish_alone` off")
    if sweep.spans_workers:
        return Lendable([], sweep.to_start, "only the server starts trials with a `launcher`")
    rules, trials, queued = rules_of(sweep), [], 0
    why = "a search needs the server" if sweep.undrawn else _TOO_MANY
    running = (trial for trial in sweep.running.values() if not trial.is_canary)
    for trial in (*running, *itertools.islice(sweep.in_queue(), MOST_LENT)):
        if judge := next((rule for rule in rules if not rule.is_certain(sweep, trial)), None):
            why = f"{judge.title} needs the server"
        else:
            trials.append(trial)
            queued += trial.state == "queued"
    return Lendable(trials, sweep.to_start - queued, why)
