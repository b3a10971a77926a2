"""Says when a search draws and what its sampler is told. `RuleInputs` runs the sampler."""

import math

from ...spec.options.rule_options import FIRST_SEEDS
from ...spec.planning.sampling import Told, unguided
from ..scheduling.pool import Pool
from ..statistics import inference
from ..sweep import Sweep
from ..trial import Trial


def wanted(pool: Pool, sweep: Sweep) -> int:
    """Count the configurations to draw now. Draw only as GPUs need them: later draws know more."""
    if not sweep.undrawn or sweep.intent == "cancelled":
        return 0
    if (blind := unguided(sweep.spec.options, sweep.samples) - len(sweep.groups.members)) > 0:
        return blind
    rows = [_counted(sweep, lead) for lead in sweep.groups.members]
    open_ = sum(trial.state in ("queued", "running") for row in rows for trial in row)
    short = pool.limit(sweep) // sweep.parts * sweep.per_gpu + 1 - open_
    return min(max(0, math.ceil(short / len(rows[0]))), sweep.undrawn)


def told(sweep: Sweep) -> list[Told]:
    return [_told(sweep, lead) for lead in sweep.groups.members]


def _counted(sweep: Sweep, lead: int) -> list[Trial]:
    """Give the trials that the sampler hears of. In a race, only the seeds that all get."""
    is_race = sweep.spec.options.race
    return [t for t in sweep.trials_of_group(lead) if not is_race or t.turn < FIRST_SEEDS]


def _told(sweep: Sweep, index: int) -> Told:
    config, row = sweep.groups.choices(sweep.configs[index]), _counted(sweep, index)
    losses = [trial.loss for trial in row if trial.loss is not None]
    if index in sweep.broken:
        return Told(config, ended=True)
    if len(losses) == len(row):
        return Told(config, True, inference.mean(losses))
    if index in sweep.stops and (check := sweep.stops[index].get("check")):
        sums = sweep.rungs.judged[check].get(index, [math.inf])[:FIRST_SEEDS]
        return Told(config, True, sums[-1] / len(sums) if sums[-1] < math.inf else None, check)
    return Told(config)
