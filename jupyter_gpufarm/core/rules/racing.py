"""Racing: further seeds go only to the configurations that are still in contention.

As in F-race, seeds are blocks and each configuration is tested against the leader. A look takes
the first n seeds of those that have ended them all, never the seeds that happened to end first.
With `average_over` the blocks are the repeats, each with the mean of those n seeds.
"""

import math
from collections.abc import Iterator

from ...spec.options.rule_options import FIRST_SEEDS
from ..records import Record, Stop
from ..statistics import inference
from ..statistics.lines import short_label
from ..sweep import Sweep
from ..trial import Trial
from .rule import Rule

Field = dict[int, list[float]]  # the losses of configurations, on the same blocks


class Race(Rule):
    """Stops the queued seeds of configurations that are clearly worse than the leader."""

    title = "a race"

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.spec.options.race

    def is_certain(self, sweep: Sweep, trial: Trial) -> bool:
        return trial.turn < FIRST_SEEDS or trial.config in sweep.spared

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        if not trial.has_ended:
            return
        lead = sweep.groups.lead[trial.config]
        looks = set(range(trial.turn + 1, _ended_seeds(sweep, lead) + 1))
        if trial.loss is None and (
            beaten := [i for i, stop in sweep.stops.items() if stop.get("by") == lead]
        ):
            # With a failed seed it cannot win, so those that lost to it get another chance.
            yield {"type": "revive", "configs": beaten}
            looks.update(_ended_seeds(sweep, index) for index in beaten)
        for seeds in sorted(looks):
            # Until a further seed is next in the queue, a look could save nothing.
            if seeds >= FIRST_SEEDS and (first := sweep.first_in_queue()) and first.turn >= seeds:
                yield from _look(sweep, seeds)


def _ended_seeds(sweep: Sweep, config: int) -> int:
    open_ = (trial.turn for trial in sweep.trials_of_group(config) if not trial.has_ended)
    return min(open_, default=len(sweep.seeds))


def _blocks(sweep: Sweep, lead: int, seeds: int) -> list[float] | None:
    """Give the losses to test a configuration on, once it has all of its first `seeds`."""
    members = sorted(sweep.groups.members[lead], key=sweep.groups.repeat.__getitem__)
    rows = [[t.loss for t in sweep.rows[i][:seeds] if t.loss is not None] for i in members]
    if any(len(row) < seeds for row in rows):
        return None
    return list(map(inference.mean, rows)) if sweep.groups.average_over else rows[0]


def _look(sweep: Sweep, seeds: int) -> Iterator[Record]:
    alive = [i for i in sweep.groups.members if i not in sweep.stops and i not in sweep.broken]
    field = {i: losses for i in alive if (losses := _blocks(sweep, i, seeds)) and losses[1:]}
    if not field:
        return
    leader, p_values = against_the_leader(field)
    level = inference.LEVEL / _cost_of_looking(len(sweep.seeds))
    family = len(alive) + sweep.undrawn - 1
    for index, p_value in inference.holm(p_values, family).items():
        if p_value <= level and sweep.can_stop(index, ("queued",)):
            gap = inference.mean(field[index]) - inference.mean(field[leader])
            ahead = short_label(sweep, leader, sweep.launch_goal.average_over)
            reason = (
                f"It lost the race: over {seeds} seeds its {sweep.spec.options.metric} was "
                f"{gap:.3g} behind {ahead}, the leader at the time."
            )
            yield Stop(type="stop", rule="race", by=leader, config=index, reason=reason)
    for index in sorted(sweep.broken):
        if sweep.can_stop(index, ("queued",)):
            reason = "It left the race: a seed failed or gave no finite value, so it cannot win."
            yield Stop(type="stop", rule="race", by=leader, config=index, reason=reason)


def _cost_of_looking(seeds: int) -> float:
    """Estimate how many times more often a test errs if it is made again after each seed.

    Looks share most of their data, so it grows as the logarithm. A simulation in the tests checks
    the constant.
    """
    return 1 + 2 * math.log((seeds - 1) / FIRST_SEEDS)


def against_the_leader(field: Field) -> tuple[int, dict[int, float]]:
    """Find the leader, and for each other the one-sided p-value of its being as good.

    The noise is the residual of a two-way analysis of variance over those that do at least as
    well, so that hopeless ones, wild or stuck at chance, change no test of the good ones. For a
    pair that is noisier than that, its own variance counts half. For two, it is the paired t-test.
    """
    means = {index: inference.mean(losses) for index, losses in field.items()}
    leader, *others = sorted(field, key=means.__getitem__)
    seeds = len(field[leader])
    leading = [loss - means[leader] for loss in field[leader]]
    usual, squares, p_values = leading, 0.0, {}
    for better, index in enumerate(others, 1):
        own = [loss - means[index] for loss in field[index]]
        apart = math.dist(own, usual)
        squares += apart * apart * better / (better + 1)
        usual = [old + (new - old) / (better + 1) for old, new in zip(usual, own, strict=True)]
        pooled = math.sqrt(2 * squares / better)
        noise = max(pooled, math.hypot(pooled, math.dist(own, leading)) / math.sqrt(2))
        error = noise / math.sqrt((seeds - 1) * seeds)
        gap = means[index] - means[leader]
        p_values[index] = inference.t_tail(gap, error, better * (seeds - 1))
    return leader, p_values
