"""Gathers what the sweep view draws. These read files, so callers run them in a thread."""

from __future__ import annotations

import contextlib
import functools
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...core.statistics import curves as drawing
from ...core.statistics.coordinates import coordinates
from ...core.statistics.ranking import check_metric, leaderboard, merit, metric_names, short_label
from ...core.sweep import Sweep
from ...core.trial import Trial, finite
from ...errors import InvalidSweep
from ...spec.api.chart_models import Band, Curve, Curves, Matrix, Thinned
from ...spec.api.views import Leaderboard
from ...spec.grid.configurations import show
from ...store.trial_folder import TrialFolder
from ..sweeps.open_sweep import OpenSweep

_CURVES, _MOST_CURVES = 8, 24
_TESTS = 100  # the rows of a ranking that keep their p-value


class _Names(NamedTuple):
    """The parameters that vary, and each configuration's values and label as text."""

    parameters: list[str]
    values: list[list[str | None]]
    labels: list[str]


class _Reports(NamedTuple):
    """What a trial has reported. While it is equal, the files need not be read again."""

    seed: int
    folder: Path
    attempt: int
    stamp: tuple[int, int] | None


_named: WeakKeyDictionary[Sweep, _Names] = WeakKeyDictionary()


def matrix(entry: OpenSweep) -> Matrix:
    sweep, rows = entry.sweep, entry.sweep.by_config()
    names = _names(sweep, len(rows))
    begun = [trial for row in rows for trial in row if trial.attempt]
    # Code reports the same names in every trial, so a few of them tell.
    last = (_reported(_reports(entry, trial)) for trial in begun[:3] + begun[3:][-3:])
    return Matrix(
        parameters=names.parameters,
        values=names.values,
        labels=names.labels,
        seeds=list(sweep.seeds),
        states=["".join([trial.state[0] for trial in row]) for row in rows],
        metrics=metric_names(sweep),
        reported=list(dict.fromkeys(name for found in last for name in found)),
        space=coordinates(sweep, len(rows)),
    )


def ranking(entry: OpenSweep, metric: str, maximize: bool) -> Leaderboard:
    """Rank for the view. To keep updates small, leave out the params and most p-values."""
    check_metric(entry.sweep, metric)
    board = leaderboard(entry.sweep, metric, maximize=maximize)
    ranks = [
        rank.model_copy(update={"params": {}, "p_value": rank.p_value if place < _TESTS else None})
        for place, rank in enumerate(board.ranks)
    ]
    return board.model_copy(update={"ranks": ranks})


def curves(entry: OpenSweep, metric: str, configs: list[int], with_seeds: bool) -> Curves:
    sweep, rows = entry.sweep, entry.sweep.by_config()
    if len(configs) > _MOST_CURVES or not all(index < len(rows) for index in configs):
        raise InvalidSweep(
            f"Name at most {_MOST_CURVES} configurations, from 0 to {len(rows) - 1}.", "configs"
        )
    if not configs:
        begun = [index for index, row in enumerate(rows) if any(trial.attempt for trial in row)]
        configs = sorted(begun, key=lambda index: merit(sweep, rows[index]))[:_CURVES]
    found = []
    for index in configs:
        files = tuple(_reports(entry, trial) for trial in rows[index] if trial.attempt)
        band, seeds = _curve(files, metric, with_seeds)
        found.append(Curve(config=index, label=short_label(sweep, index), band=band, seeds=seeds))
    return Curves(metric=metric, curves=found)


def _names(sweep: Sweep, count: int) -> _Names:
    """Format the first `count` configurations. That is slow, so keep it until there are more."""
    known = _named.get(sweep)
    if known is None or len(known.labels) != count:
        shown = [{name: show(v) for name, v in config.items()} for config in sweep.configs[:count]]
        names = dict.fromkeys(name for config in shown for name in config)
        varying = [name for name in names if len({config.get(name) for config in shown}) > 1]
        values = [[config.get(name) for name in varying] for config in shown]
        labels = [short_label(sweep, index) for index in range(count)]
        known = _named[sweep] = _Names(varying, values, labels)
    return known


def _reports(entry: OpenSweep, trial: Trial) -> _Reports:
    folder, attempt, stamp = entry.folder.trial(trial.id), trial.attempt, None
    with contextlib.suppress(FileNotFoundError):
        found = folder.stream(attempt, "reports").stat()
        stamp = found.st_size, found.st_mtime_ns
    return _Reports(trial.seed, folder.path, attempt, stamp)


@functools.lru_cache(maxsize=64)
def _reported(file: _Reports) -> list[str]:
    return list(TrialFolder(file.folder).last_reported(file.attempt))


@functools.lru_cache(maxsize=2 * _MOST_CURVES)
def _curve(
    files: tuple[_Reports, ...], metric: str, with_seeds: bool
) -> tuple[Band, dict[int, Thinned]]:
    seeds = {file.seed: _points(file, metric) for file in files}
    thinned = {seed: drawing.thin(p) for seed, p in seeds.items() if p and with_seeds}
    return drawing.band(seeds.values()), thinned


def _points(file: _Reports, metric: str) -> Thinned:
    reports = TrialFolder(file.folder).reports(file.attempt)
    found = {step: finite(metrics[metric]) for step, _, metrics in reports if metric in metrics}
    return sorted(found.items())
