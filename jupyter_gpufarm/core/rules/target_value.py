"""Ends a sweep once a configuration is good enough."""

from collections.abc import Iterator

from ..records import Record
from ..statistics import inference
from ..statistics.lines import short_label
from ..sweep import Sweep
from ..trial import Trial
from .rule import Rule


class Target(Rule):
    """Stops all queued trials once the mean of all trials of a configuration reaches `target`."""

    title = "a target"

    def is_on(self, sweep: Sweep) -> bool:
        return sweep.spec.options.target is not None and not sweep.target_met

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterator[Record]:
        options, goal = sweep.spec.options, sweep.launch_goal
        lead, row = sweep.groups.lead[trial.config], sweep.trials_of_group(trial.config)
        assert options.target is not None
        losses = [each.loss for each in row if each.loss is not None]
        is_whole = len(losses) == len(row) and lead not in sweep.broken
        if is_whole and inference.mean(losses) <= options.target * goal.sign:
            label = short_label(sweep, lead, goal.average_over)
            reason = f"{label} reached the target of {options.target:g} for {options.metric}."
            yield {"type": "target", "config": lead}
            yield {"type": "note", "key": "target", "level": "info", "text": reason}
            for index in list(sweep.groups.members):
                if sweep.can_stop(index, ("queued",)):
                    yield {"type": "stop", "rule": "target", "config": index, "reason": reason}
