"""Ending a sweep once a configuration is good enough."""

from __future__ import annotations

from collections.abc import Iterator

from ..statistics import inference
from ..statistics.ranking import short_label
from ..sweep import Sweep
from ..trial import Record, Trial


def after(sweep: Sweep, trial: Trial) -> Iterator[Record]:
    """It takes the mean of all seeds to reach the target, and running trials may finish."""
    options, row = sweep.spec.options, sweep.rows[trial.config]
    losses = [each.loss for each in row if each.loss is not None]
    if options.target is None or sweep.target_met or len(losses) < len(row):
        return
    if inference.mean(losses) <= options.target * sweep.sign:
        reason = (
            f"{short_label(sweep, trial.config)} reached the target of {options.target:g} for "
            f"{options.metric}."
        )
        yield {"type": "target", "config": trial.config}
        yield {"type": "note", "key": "target", "level": "info", "text": reason}
        for index in range(len(sweep.rows)):
            if sweep.can_stop(index, ("queued",)):
                yield {"type": "stop", "rule": "target", "config": index, "reason": reason}
