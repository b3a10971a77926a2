"""How much a race saves, and how often it errs, through the real core with simulated results.

Run it as `python -m benchmarks.racing`. It ends with status 1 if a promise is not kept.
"""

from __future__ import annotations

import argparse
import heapq
import random
import statistics
import sys
from collections.abc import Callable
from typing import NamedTuple

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.engine import Engine
from jupyter_gpufarm.core.records import Details
from jupyter_gpufarm.core.scheduling.pool import Pool
from jupyter_gpufarm.core.statistics.ranking import leaderboard
from jupyter_gpufarm.core.sweep import Sweep
from jupyter_gpufarm.spec.code import Code, Signature
from jupyter_gpufarm.spec.options.launch_options import Options
from jupyter_gpufarm.spec.profile import Profile
from jupyter_gpufarm.spec.sweep_spec import SweepSpec

NOISE = 0.5  # the deviation between seeds; that between configurations is 1


class Outcome(NamedTuple):
    """What races saved and how often they were right, as shares of the trials or the repeats."""

    trials_run: float
    true_best_kept: float
    sole_winner: float
    same_winner_as_grid: float


def new_sweep(configurations: int, seeds: int, gpus: int, **rules: bool) -> Sweep:
    signature = Signature(name="train", parameters=[], takes_any=True)
    code = Code(signature=signature, digest="", python="", executable="", payload={})
    return Sweep(
        SweepSpec(
            id="race",
            name="race",
            created=0,
            code=code,
            grid=[[{"x": index} for index in range(configurations)]],
            seeds=list(range(seeds)),
            options=Options.model_validate({"maximize": "score", "race": True, **rules}),
            profile=Profile(name="gpus", backend="gateway", max_gpus=gpus),
            storage=None,
            notes=[],
        )
    )


def engine_for(sweep: Sweep) -> Engine:
    """Make an engine that has this sweep, and a worker for each of its GPUs."""
    engine = Engine()
    engine.pools["pool"] = Pool(sweep.spec.profile, cluster="cluster")
    engine.open(sweep, "pool")
    for gpu in map(str, range(sweep.spec.profile.max_gpus or 1)):
        engine.handle(m.WorkerJoined("pool", gpu, [gpu]), 0)
    return engine


def run(sweep: Sweep, results: list[list[float]], seconds: Callable[[], float]) -> None:
    """Run a sweep to its end, with trials ending in the order that their lengths give."""
    engine, now, ends = engine_for(sweep), 0.0, list[tuple[float, str]]()
    while sweep.state == "running":
        for action in engine.handle(m.Dispatch("pool"), now):
            if isinstance(action, m.Start):
                heapq.heappush(ends, (now + seconds(), action.trial))
        now, ended = heapq.heappop(ends)
        trial = sweep.trials[ended]
        details: Details = {"metrics": {"score": results[trial.config][trial.turn]}}
        engine.handle(m.AttemptEnded(sweep.name, ended, trial.attempt, "done", now, details), now)


def repeat(
    repeats: int, spread: float, configurations: int = 48, seeds: int = 20, gpus: int = 8
) -> Outcome:
    """The true means are normal with the deviation `spread`. Each trial has noise of its own."""
    chance, found = random.Random(0), []
    for _ in range(repeats):
        truth = [chance.gauss(0, spread) for _ in range(configurations)]
        results = [[chance.gauss(mean, NOISE) for _ in range(seeds)] for mean in truth]
        sweep = new_sweep(configurations, seeds, gpus)
        run(sweep, results, lambda: chance.lognormvariate(0, 0.5))
        board = leaderboard(sweep, "score", 1)
        found.append(
            (
                sweep.counts["done"] / len(sweep.trials),
                truth.index(max(truth)) not in sweep.stops,
                board.tied == 1,
                board.ranks[0].config == results.index(max(results, key=sum)),
            )
        )
    return Outcome(*map(statistics.fmean, zip(*found, strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--gpus", type=int, default=8)
    asked = parser.parse_args()
    unequal, equal = (repeat(asked.repeats, spread, gpus=asked.gpus) for spread in (1, 0))
    print(f"48 configurations, 20 seeds, {asked.gpus} GPUs, {asked.repeats} repeats")
    print(f"{'':20} {'unequal':>8} {'all equal':>10}")
    for name, first, second in zip(Outcome._fields, unequal, equal, strict=True):
        print(f"{name.replace('_', ' '):20} {first:8.1%} {second:10.1%}")
    kept = unequal.trials_run <= 0.25 and unequal.true_best_kept >= 0.98
    return int(not kept or equal.sole_winner > 0.1)


if __name__ == "__main__":
    sys.exit(main())
