"""Reading a million reported points: all of them, and as curves."""

import time

import jupyter_gpufarm as gf

from .. import farms, work
from ..run import Run

_CONFIGS, _SEEDS = 8, 5


def measure(run: Run) -> None:
    with farms.local(run.folder) as rig:
        for _ in run.rounds():
            sweep, points = reported(run)  # a new one, so that no cache helps
            began = time.perf_counter()
            history = sweep.history()
            run.add("history", time.perf_counter() - began)
            assert len(history) == points

            began = time.perf_counter()
            curves = rig.get(f"sweeps/{sweep.name}/curves?metric=loss")["curves"]
            run.add("curves", time.perf_counter() - began)
            bands = [curve["band"] for curve in curves]
            extremes = [(min(band["low"]), max(band["high"])) for band in bands]
            assert extremes == [(-work.SPIKE, work.SPIKE)] * _CONFIGS
            run.add("points", sum(len(band["step"]) for band in bands))


def reported(run: Run) -> tuple[gf.Sweep, int]:
    """Run a sweep that reports, and return it with the number of its points."""
    each = run.size(25_000, 500)
    seeds = run.size(_SEEDS, 1)
    _, sweep = farms.sweep(work.reporter, _CONFIGS, {"points": each}, seeds=seeds)
    return sweep, each * _CONFIGS * seeds
