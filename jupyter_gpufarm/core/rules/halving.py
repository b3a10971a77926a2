"""Asynchronous successive halving, of whole configurations.

At each check a configuration is ranked once, by the mean of its seeds, among those that came to
that check before. It goes on or is stopped with all its seeds. With `average_over`, the value
of a seed is its mean over all the repeats.
"""

import math
from collections.abc import Iterator, Sequence

from ...spec.options.rule_options import FIRST_SEEDS
from .. import records
from ..messages import Curve
from ..records import Record
from ..statistics import inference
from ..sweep import Sweep
from ..trial import Trial
from .rule import Reading, Rule

_SHORTEST = 3  # reports; a shorter curve has no early part


class EarlyStop(Rule):
    """Stops the configurations whose curves are behind, with their running trials."""

    title = "early stopping"
    reads_curves = True

    def is_on(self, sweep: Sweep) -> bool:
        return bool(sweep.spec.options.early_stop)

    def is_certain(self, sweep: Sweep, trial: Trial) -> bool:
        return trial.config in sweep.spared

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        if trial.state == "failed":  # its other seeds need no longer wait for its curve
            yield from _judge(sweep, [sweep.groups.lead[trial.config]])

    def curves_wanted(self, sweep: Sweep) -> list[Reading]:
        # The first whole curve sets the checks. Until then no other is of use, and then all are.
        is_first = sweep.rungs.after is None
        if is_first and not sweep.rungs.unread:
            return []
        trials = [*sweep.running.values(), *(sweep.trials[id_] for id_ in sweep.rungs.unread)]
        return [Reading(t.id, t.attempt, t.state == "done", is_first) for t in trials]

    def after_curves(self, sweep: Sweep, curves: Sequence[Curve]) -> Iterator[Record]:
        rungs = sweep.rungs
        whole = [c for c in curves if c.is_whole and sweep.trials[c.trial].loss is not None]
        if rungs.after is None and any(len(curve.values) >= _SHORTEST for curve in whole):
            length = max(len(curve.values) for curve in curves)
            checks = {max(1, int(length / rungs.factor**power)) for power in (1, 2)}
            yield {"type": "checks", "after": sorted(checks)}
        for curve in curves:
            yield from _new_marks(sweep, curve)
        if not rungs.longest and whole:
            yield _warning(sweep, "reported no")
        elif rungs.after is None and whole:
            yield _warning(sweep, f"reported fewer than {_SHORTEST} values of")
        leads = {sweep.groups.lead[sweep.trials[curve.trial].config] for curve in curves}
        yield from _judge(sweep, sorted(leads))


def _new_marks(sweep: Sweep, curve: Curve) -> Iterator[Record]:
    goal = sweep.launch_goal

    def loss(reports: int) -> float | None:
        counted = curve.values[0 if goal.rank_by == "best" else max(0, reports - 1) : reports]
        return min((value * goal.sign for value in counted if value is not None), default=None)

    known, length = sweep.rungs.marks.get(curve.trial, {}), len(curve.values)
    marks = [(check, loss(check)) for check in sweep.rungs.checks(length) if check not in known]
    record: records.Curve = {"type": "curve", "trial": curve.trial, "marks": marks}
    if curve.is_whole:
        record |= {"length": length, "last": loss(length)}
    if marks or curve.is_whole:
        yield record


def _warning(sweep: Sweep, how: str) -> Record:
    metric = sweep.spec.options.metric
    text = (
        f"`early_stop` has no curve to judge: a trial {how} {metric}. Report it as the trial "
        f"goes, as in gf.report({metric}=...) after each epoch."
    )
    return {"type": "note", "key": "early_stop", "level": "warning", "text": text}


def _judge(sweep: Sweep, configs: Sequence[int]) -> Iterator[Record]:
    """Rank these configurations at each check that all their started seeds have reached."""
    rungs = sweep.rungs
    seeds = {index: _started(sweep, index) for index in configs}
    reached = {
        index: {
            check for seed in trials for trial in seed for check in rungs.marks.get(trial.id, ())
        }
        for index, trials in seeds.items()
    }
    for check in sorted(set().union(*reached.values())):
        ready = []
        for index in configs:
            found = [_value(sweep, seed, check) for seed in seeds[index]]
            due = check in reached[index] and index not in rungs.judged[check]
            if due and None not in found and index not in sweep.stops:
                losses = [None if loss == math.inf else loss for loss in found]
                yield {"type": "judged", "config": index, "check": check, "losses": losses}
                ready.append(index)
        for index in ready:  # only now, so that those that arrived together are compared
            if _is_worth_stopping(sweep, index, check) and (reason := _behind(sweep, index, check)):
                yield records.Stop(
                    type="stop", rule="early_stop", config=index, check=check, reason=reason
                )


def _started(sweep: Sweep, lead: int) -> list[tuple[Trial, ...]]:
    """List the seeds that a configuration is judged on, each with its trial of every repeat."""
    seeds = list(zip(*(sweep.rows[index] for index in sweep.groups.members[lead]), strict=True))
    seeds = seeds[: FIRST_SEEDS if sweep.spec.options.race else None]
    begun = (turn + 1 for turn, seed in enumerate(seeds) if any(trial.attempt for trial in seed))
    return seeds[: max([math.ceil(FIRST_SEEDS / len(seeds[0])), *begun])]


def _value(sweep: Sweep, seed: tuple[Trial, ...], check: int) -> float | None:
    """Give a seed's mean loss at a check, or None until all its repeats have reached that."""
    found = [loss for trial in seed if (loss := sweep.rungs.value(trial, check)) is not None]
    if len(found) < len(seed):
        return None
    return inference.mean(found) if len(seed) == len(sweep.groups.repeats) else math.inf


def _is_worth_stopping(sweep: Sweep, config: int, check: int) -> bool:
    rungs = sweep.rungs
    if isinstance(rungs.after, int) and rungs.after < check and 0 < rungs.longest < 2 * check:
        return False  # more than half of it has run
    # Leave it to the race, in which others may have lost to it by now.
    raced = sweep.spec.options.race and all(
        t.has_ended for seed in _started(sweep, config) for t in seed
    )
    return not raced and sweep.can_stop(config, ("queued", "running"))


def _behind(sweep: Sweep, config: int, check: int) -> str | None:
    """Give the reason to stop a configuration, or None if it is among the best at this check."""
    judged = sweep.rungs.judged[check]
    own, ahead = judged[config], 0
    for index, sums in judged.items():
        last = min(len(own), len(sums)) - 1  # on the seeds that both have
        ahead += sums[last] < own[last] and index not in sweep.broken
    kept = math.ceil(len(judged) / sweep.rungs.factor)
    if ahead < kept:
        return None
    seeds = f"over {len(own)} seeds " * (len(own) > 1)
    return (
        f"It was stopped early: at report {check:,}, its {sweep.spec.options.metric} {seeds}"
        f"ranked {ahead + 1:,} of {len(judged):,}, and only the best {kept:,} could go on."
    )
