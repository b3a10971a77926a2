"""Describes attempts for the timeline and a trial's page. These read files: use a thread."""

from __future__ import annotations

import functools
import time
from pathlib import Path

from ...core.records import End
from ...core.statistics import curves as drawing
from ...core.statistics.ranking import short_label
from ...core.trial import Placement, Trial
from ...spec.api.chart_models import DeviceHistory, Output, Span, Timeline, TrialDetail
from ...spec.grid.configurations import show
from ...store.sweep_folder import SweepFolder
from ..sweeps.open_sweep import OpenSweep
from . import trial_files
from .sweep_views import trial_view

_SPANS, _SHADES = 1000, 24
_FIGURES = ("utilization", "memory_used", "power", "temperature")


def timeline(entry: OpenSweep) -> Timeline:
    begun = [trial for trial in list(entry.sweep.trials.values()) if trial.attempt]
    attempts = [(trial, *attempt) for trial in begun for attempt in _attempts(trial)]
    attempts.sort(key=lambda attempt: attempt[1].started)
    spans = [_span(entry, *attempt) for attempt in attempts[-_SPANS:]]
    # In the order of all attempts, or the lanes would change places as the first spans drop out.
    used = {device for span in spans for device in span.devices}
    order = dict.fromkeys(device for _, place, _ in attempts for device in place.devices)
    devices = [device for device in order if device in used]
    return Timeline(devices=devices, spans=spans, left_out=len(attempts) - len(spans))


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
    files = list(outputs["files"].items())[:1000]
    return TrialDetail(
        trial=trial_view(entry.sweep, trial),
        params={name: show(value) for name, value in entry.sweep.configs[trial.config].items()},
        attempts=[_span(entry, trial, *attempt) for attempt in _attempts(trial)],
        devices=devices,
        outputs=[Output(name=name, size=Path(path).stat().st_size) for name, path in files],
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
        end=place.started + ending["seconds"] if ending else time.time(),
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
