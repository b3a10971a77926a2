"""Gathers what the sweep view draws. These read files, so callers run them in a thread."""

import contextlib
import functools
import itertools
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...core.goal import Goal
from ...core.records import End
from ...core.statistics import curves as drawing
from ...core.statistics.coordinates import coordinates
from ...core.statistics.lines import groups_of, in_order, short_label
from ...core.statistics.ranking import (
    check_metric,
    default_metric,
    direction_for,
    leaderboard,
    metric_names,
)
from ...core.sweep import Sweep
from ...core.trial import Placement, Trial, finite
from ...errors import InvalidSweep
from ...spec.api.chart_models import (
    Band,
    Curve,
    Curves,
    DeviceHistory,
    Matrix,
    Output,
    Span,
    Thinned,
    Timeline,
    TrialDetail,
)
from ...spec.api.views import Leaderboard
from ...spec.grid.configurations import show
from ...store.sweep_folder import SweepFolder
from ...store.trial_folder import TrialFolder
from .. import clock
from ..sweeps.file_evidence import to_ship
from ..sweeps.open_sweeps import OpenSweep
from . import trial_files
from .sweep_views import trial_view

_SPANS, _SHADES = 1000, 24
_FIGURES = ("utilization", "memory_used", "power", "temperature")
_CURVES, _MOST_CURVES = 8, 24
_TESTS = 100  # the rows of a ranking that keep their p-value


class _Names(NamedTuple):
    """The parameters that vary, and each configuration's values and label as text."""

    parameters: list[str]
    values: list[list[str | None]]
    labels: list[str]


class _Reports(NamedTuple):
    """What a trial has reported. While it is equal, the files need not be read again."""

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
    goal = sweep.goal
    return Matrix(
        parameters=names.parameters,
        values=names.values,
        labels=names.labels,
        seeds=list(sweep.seeds),
        states=["".join([trial.state[0] for trial in row]) for row in rows],
        metrics=metric_names(sweep),
        reported=list(dict.fromkeys(name for found in last for name in found)),
        space=coordinates(sweep, len(rows)),
        average_over=list(goal.average_over),
        leads=groups_of(sweep, goal, len(rows)).lead if goal.average_over else [],
    )


def ranking(entry: OpenSweep, metric: str | None = None, goal: str = "guess") -> Leaderboard:
    """Rank for the view: by `metric`, or as the sweep itself is ranked, which may be not at all.

    To keep updates small, leave out the params and most p-values.
    """
    sweep, maximize, guess = entry.sweep, None, None
    if metric is None:
        metric = default_metric(sweep) or next(iter(metric_names(sweep)), None)
    else:
        check_metric(sweep, metric)
        maximize, guess = direction_for(sweep, metric, goal)
    board = leaderboard(sweep, metric, maximize=maximize)
    ranks = [
        rank.model_copy(update={"params": {}, "p_value": rank.p_value if place < _TESTS else None})
        for place, rank in enumerate(board.ranks)
    ]
    return board.model_copy(update={"ranks": ranks, "guess": guess})


def curves(
    entry: OpenSweep, metric: str, configs: list[int], with_seeds: bool, goal: Goal | None = None
) -> Curves:
    """Draw `configs`, or the best by `goal`, which is the sweep's own unless given."""
    sweep, rows, goal = entry.sweep, entry.sweep.by_config(), goal or entry.sweep.goal
    if len(configs) > _MOST_CURVES or not all(index < len(rows) for index in configs):
        raise InvalidSweep(
            f"Name at most {_MOST_CURVES} configurations, from 0 to {len(rows) - 1}.", "configs"
        )
    groups = groups_of(sweep, goal, len(rows))

    def begun(index: int) -> list[Trial]:
        return [trial for member in groups.of(index) for trial in rows[member] if trial.attempt]

    best_by = None
    if not configs:
        lines = in_order(sweep, goal)
        ranked = (line.config for line in lines if line.config < len(rows))
        configs = list(itertools.islice(filter(begun, ranked), _CURVES))
        best_by = goal.metric if lines and lines[0].results else None
    found = []
    for index in configs:
        files = (
            (t.config if goal.average_over else t.seed, _reports(entry, t)) for t in begun(index)
        )
        band, seeds = _curve(tuple(files), metric, with_seeds)
        label = short_label(sweep, index, goal.average_over)
        found.append(Curve(config=index, label=label, band=band, seeds=seeds))
    return Curves(metric=metric, curves=found, best_by=best_by)


def timeline(entry: OpenSweep, set_aside: Collection[str] = ()) -> Timeline:
    begun = [trial for trial in list(entry.sweep.trials.values()) if trial.attempt]
    attempts = [(trial, *attempt) for trial in begun for attempt in _attempts(trial)]
    attempts.sort(key=lambda attempt: attempt[1].started)
    spans = [_span(entry, *attempt) for attempt in attempts[-_SPANS:]]
    # In the order of all attempts, or the lanes would change places as the first spans drop out.
    used = {device for span in spans for device in span.devices}
    order = dict.fromkeys(device for _, place, _ in attempts for device in place.devices)
    devices = [device for device in order if device in used]
    aside = [device for device in devices if device in set_aside]
    left_out = len(attempts) - len(spans)
    return Timeline(devices=devices, spans=spans, left_out=left_out, set_aside=aside)


def trial_detail(entry: OpenSweep, trial: Trial) -> TrialDetail:
    rows = list(entry.folder.trial(trial.id).rows(trial.attempt, "gpu"))
    devices = []
    for device in dict.fromkeys(row[1] for row in rows):
        own = [row for row in rows if row[1] == device]
        figures = {
            name: drawing.thin([(round(row[0] - own[0][0], 1), row[column]) for row in own])
            for column, name in enumerate(_FIGURES, 2)
        }
        devices.append(DeviceHistory(device=device, **figures))
    outputs = trial_files.outputs(entry, trial)
    files, pictures = trial_files.to_show(outputs["files"])
    return TrialDetail(
        trial=trial_view(entry.sweep, trial),
        params={name: show(value) for name, value in entry.sweep.configs[trial.config].items()},
        attempts=[_span(entry, trial, *attempt) for attempt in _attempts(trial)],
        devices=devices,
        outputs=[Output(name=name, size=Path(path).stat().st_size) for name, path in files],
        figures=pictures,
        to_ship=to_ship(trial.error) if trial.state == "failed" else None,
        storage=outputs["url"],
    )


def _attempts(trial: Trial) -> list[tuple[Placement, End | None]]:
    """List where each attempt ran and how it ended, with None for one that still runs."""
    ended = [(past.placement, past.ending) for past in trial.past]
    place = trial.placement if trial.state == "running" else None
    return [*ended, (place, None)] if place else [*ended]


def _span(entry: OpenSweep, trial: Trial, place: Placement, ending: End | None) -> Span:
    attempt = ending["attempt"] if ending else trial.attempt
    shades = _shades if ending else _shades.__wrapped__
    return Span(
        trial=trial.id,
        attempt=attempt,
        label=short_label(entry.sweep, trial.config),
        seed=trial.seed,
        devices=list(place.devices),
        start=place.started,
        end=place.started + (ending["seconds"] if ending else place.seconds(clock.now())),
        outcome=ending["outcome"] if ending else "running",
        error=ending.get("error") if ending else None,
        utilization=shades(entry.folder, trial.id, attempt, place.started),
    )


@functools.lru_cache(maxsize=4 * _SPANS)
def _shades(folder: SweepFolder, trial: str, attempt: int, started: float) -> list[float | None]:
    """Average an attempt's GPU use. `started` keeps a deleted sweep's values from being reused."""
    rows = sorted(folder.trial(trial).rows(attempt, "gpu"), key=lambda row: row[0])
    means = drawing.averages([row[2] for row in rows], _SHADES)
    return [None if mean is None else round(mean) for mean in means]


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
    return _Reports(folder.path, attempt, stamp)


@functools.lru_cache(maxsize=64)
def _reported(file: _Reports) -> list[str]:
    return list(TrialFolder(file.folder).last_reported(file.attempt))


@functools.lru_cache(maxsize=2 * _MOST_CURVES)
def _curve(
    files: tuple[tuple[int, _Reports], ...], metric: str, with_seeds: bool
) -> tuple[Band, dict[int, Thinned]]:
    """Average the files of each seed or repeat, which share a number, and then over those."""
    parts: dict[int, list[Thinned]] = {}
    for key, file in files:
        parts.setdefault(key, []).append(_points(file, metric))
    means = {key: _mean_of(each) for key, each in parts.items()}
    singles = {key: drawing.thin(mean) for key, mean in means.items() if with_seeds and mean}
    return drawing.band(means.values()), singles


def _mean_of(paths: list[Thinned]) -> Thinned:
    if len(paths) == 1:
        return paths[0]
    band = drawing.band(paths, most=sys.maxsize)
    return list(zip(band.step, band.mean, strict=True))


def _points(file: _Reports, metric: str) -> Thinned:
    reports = TrialFolder(file.folder).reports(file.attempt)
    found = {step: finite(metrics[metric]) for step, _, metrics in reports if metric in metrics}
    return sorted(found.items())
