"""Asynchronous successive halving, of whole configurations.

At each check a configuration is ranked once, by the mean of its seeds, among those that came to
that check before. It goes on or is stopped with all its seeds.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ...spec.options.rule_options import FIRST_SEEDS
from ..messages import Curve
from ..sweep import Sweep
from ..trial import Record, Trial

_SHORTEST = 3  # reports; a shorter curve has no early part


def on_curves(sweep: Sweep, curves: Sequence[Curve]) -> Iterator[Record]:
    rungs = sweep.rungs
    curves = [curve for curve in curves if _is_current(sweep, curve)]
    whole = [c for c in curves if c.is_whole and sweep.trials[c.trial].loss is not None]
    if rungs.after is None and any(len(curve.values) >= _SHORTEST for curve in whole):
        length = max(len(curve.values) for curve in curves)
        checks = {max(1, int(length / rungs.factor**power)) for power in (1, 2)}
        yield {"type": "checks", "after": sorted(checks)}
    for curve in curves:
        if record := _marks(sweep, curve):
            yield record
    if not rungs.longest and whole:
        yield _warning(sweep, "reported no")
    elif rungs.after is None and whole:
        yield _warning(sweep, f"reported fewer than {_SHORTEST} values of")
    yield from judge(sweep, sorted({sweep.trials[curve.trial].config for curve in curves}))


def _is_current(sweep: Sweep, curve: Curve) -> bool:
    trial = sweep.trials[curve.trial]
    return trial.attempt == curve.attempt and trial.state in ("running", "done")


def _marks(sweep: Sweep, curve: Curve) -> Record | None:
    def loss(reports: int) -> float | None:
        value = curve.values[reports - 1] if reports else None
        return None if value is None else value * sweep.sign

    known, length = sweep.rungs.marks.get(curve.trial, {}), len(curve.values)
    marks = [[check, loss(check)] for check in sweep.rungs.checks(length) if check not in known]
    record = {"type": "curve", "trial": curve.trial, "marks": marks}
    if curve.is_whole:
        return {**record, "length": length, "last": loss(length)}
    return record if marks else None


def _warning(sweep: Sweep, how: str) -> Record:
    metric = sweep.spec.options.metric
    text = (
        f"`early_stop` has no curve to judge: a trial {how} {metric}. Report it as the trial "
        f"goes, as in gf.report({metric}=...) after each epoch."
    )
    return {"type": "note", "key": "early_stop", "level": "warning", "text": text}


def judge(sweep: Sweep, configs: Sequence[int]) -> Iterator[Record]:
    """Rank these at each check that all their started seeds have come to."""
    rungs = sweep.rungs
    seeds = {index: _started(sweep, index) for index in configs}
    reached = {
        index: {check for trial in trials for check in rungs.marks.get(trial.id, ())}
        for index, trials in seeds.items()
    }
    for check in sorted(set().union(*reached.values())):
        ready = []
        for index in configs:
            found = [rungs.value(trial, check) for trial in seeds[index]]
            due = check in reached[index] and index not in rungs.judged[check]
            if due and None not in found and index not in sweep.stops:
                losses = [None if loss == math.inf else loss for loss in found]
                yield {"type": "judged", "config": index, "check": check, "losses": losses}
                ready.append(index)
        for index in ready:  # only now, so that those that came together meet each other
            if _is_worth_stopping(sweep, index, check) and (reason := _behind(sweep, index, check)):
                stop = {"type": "stop", "rule": "early_stop", "config": index, "check": check}
                yield {**stop, "reason": reason}


def _started(sweep: Sweep, config: int) -> list[Trial]:
    row = sweep.rows[config][: FIRST_SEEDS if sweep.spec.options.race else None]
    return row[: max([FIRST_SEEDS, *(trial.turn + 1 for trial in row if trial.attempt)])]


def _is_worth_stopping(sweep: Sweep, config: int, check: int) -> bool:
    rungs = sweep.rungs
    if isinstance(rungs.after, int) and rungs.after < check and 0 < rungs.longest < 2 * check:
        return False  # most of it is paid for
    # Others may have lost the race to it by now.
    raced = sweep.spec.options.race and all(t.has_ended for t in _started(sweep, config))
    return not raced and sweep.can_stop(config, ("queued", "running"))


def _behind(sweep: Sweep, config: int, check: int) -> str | None:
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
