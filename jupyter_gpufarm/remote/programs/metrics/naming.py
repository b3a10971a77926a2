"""Finds the value of the ranking metric among all the places where code may put it."""

import itertools
import json
import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ... import values
from ...job import WORK, Job, MetricSource, Outcome
from ...observe.facts import Facts
from ...trial import reports, scalars
from . import claims, folds, json_files, printed

VARIABLE, JSON = "variable", "json"
# The first of these sources that has the metric gives its value.
_ORDER = (
    *(reports.CODE, claims.PATTERN, *claims.FITS, claims.WANDB, claims.MLFLOW, claims.EVENTS),
    *(VARIABLE, claims.PRINTED, JSON),
)
_MOST_NAMES = 12
_MOST_FOLDS = 100  # code that makes more optimizers, as meta-learning does, is no loop over folds


class Found(NamedTuple):
    """The value that one source has for the ranking metric."""

    source: str
    value: float | None  # None if only a forked process has seen it
    detail: str = ""  # a file's name, the word before a printed name, or Keras's `val_` twin
    error: float = 0.0  # from rounding


def in_this_process(name: str, variables: Mapping[str, Any]) -> dict[str, float]:
    """Return the last value of `name` that this process has seen from each source."""
    heard = {source: metrics.get(name) for source, metrics in claims.latest.items()}
    heard[reports.CODE] = values.decode(reports.latest.get(name))
    heard[VARIABLE] = _number(variables.get(name))
    return {source: value for source, value in heard.items() if isinstance(value, int | float)}


def settle(
    job: Job,
    outcome: Outcome,
    variables: Mapping[str, Any],
    facts: Facts,
    lines: printed.Printed,
    written: list[str],
) -> None:
    """Put the metric among the outcome's, and say in its evidence where it came from.

    `written` are the JSON files that the trial has made or changed.
    """
    assert job.metric is not None
    name, owner = job.metric, reports.owners().get(job.metric)
    files = json_files.numbers_in(written)
    found = _candidates(job, name, variables, facts, lines, files)
    if owner not in (None, claims.PATTERN) and all(each.source != owner for each in found):
        found.append(Found(str(owner), None))
    if owner == claims.PATTERN:  # the user has said where it is
        found = [each for each in found if each.source in (reports.CODE, claims.PATTERN)]
    if not found:
        outcome.evidence["names"] = _names(job, variables, files)
        return
    used, *others = sorted(found, key=lambda each: _ORDER.index(each.source))
    kept = claims.kept.get(used.source, {}).get(name)
    if kept is not None or (used.source != owner and used.value is not None):
        outcome.metrics[name] = values.encode(used.value if kept is None else kept)
    if used.source in claims.FITS:  # its progress bar and loggers repeat it, batch by batch
        others = [each for each in others if each.source in (VARIABLE, JSON)]
    if used.source in claims.FITS or len(lines.series.get(printed.EXACT, ())) > 1:
        others += [_printed(lines, label) for label in lines.final_scores()]
    if used.source == claims.KERAS and f"val_{name}" in reports.owners():
        used = used._replace(detail=f"val_{name}")
    own = [value for value in (kept, used.value) if value is not None]
    differing = [each for each in others if own and not any(_agrees(each, used, v) for v in own)]
    outcome.evidence["source"] = _as_data(used._replace(value=next(iter(own), None)))
    if differing:
        outcome.evidence["disagreeing"] = [_as_data(each) for each in differing[:5]]


def last_of_several(
    job: Job, outcome: Outcome, facts: Facts, log_points: list[tuple[int, float]]
) -> None:
    """Say in the evidence if the result is only that of the last of several models."""
    assert job.metric is not None
    final = values.decode(outcome.metrics.get(job.metric))
    owner = reports.owners().get(job.metric)
    from_log = owner in (None, claims.PATTERN, claims.PRINTED)
    starts = [model[2 if from_log else 1] for model in facts.get("model", ())]
    if from_log:
        count = folds.count(log_points, starts, final)
    elif len(starts) > 1:
        count = folds.count([(at, value) for at, _, value in _reported(job)], starts, final)
    elif owner == reports.CODE and not starts and job.metric in reports.restarted:
        points = _reported(job)
        restarts = [b[0] for a, b in itertools.pairwise(points) if b[1] < a[1]]
        count = folds.count([(at, value) for at, _, value in points], restarts, final)
    else:
        count = 0
    if 1 < count <= _MOST_FOLDS:
        outcome.evidence["last_of"] = count


def _candidates(
    job: Job,
    name: str,
    variables: Mapping[str, Any],
    facts: Facts,
    lines: printed.Printed,
    files: dict[str, dict[str, float]],
) -> list[Found]:
    heard = {source: value for (each,) in facts.get("values", ()) for source, value in each.items()}
    heard |= {s: metrics[name] for s, metrics in claims.kept.items() if name in metrics}
    heard |= in_this_process(name, variables)
    heard.pop(claims.PRINTED, None)
    found = [Found(source, value) for source, value in heard.items()]
    if (label := lines.label()) is not None:
        found.append(_printed(lines, label))
    for path, numbers in files.items():
        if (number := json_files.look_up(numbers, name)) is not None:
            inside = os.path.relpath(path, f"{job.folder}/{WORK}")
            found.append(Found(JSON, number, inside.removeprefix("../../../outputs/")))
    return found


def _printed(lines: printed.Printed, label: printed.Label) -> Found:
    last = lines.series[label][-1]
    return Found(claims.PRINTED, last.value, label.qualifier, last.error)


def _agrees(other: Found, used: Found, value: float) -> bool:
    """Say whether `other` is `value`, but for rounding, single precision or a factor of 100."""
    if other.value is None or (math.isnan(other.value) and math.isnan(value)):
        return True
    error = 1.01 * (other.error + used.error)
    return any(
        math.isclose(other.value, value * scale, rel_tol=1e-6, abs_tol=error)
        for scale in (1, 100, 0.01)
    )


def _as_data(found: Found) -> MetricSource:
    source = MetricSource(kind=found.source, value=values.encode(found.value))
    return {**source, "detail": found.detail} if found.detail else source


def _number(value: Any) -> float | None:
    try:
        number = scalars.plain(value)
    except Exception:  # any object may have this name
        return None
    return number if isinstance(number, int | float) and not isinstance(number, bool) else None


def _names(job: Job, variables: Mapping[str, Any], files: dict[str, dict[str, float]]) -> list[str]:
    """List the names that would have been found, to suggest them for the missing metric."""
    names = printed.names_in(f"{job.folder}/log")
    names += [key for numbers in files.values() for key in list(numbers)[:_MOST_NAMES]]
    names += [
        name
        for name, value in reversed(list(variables.items()))
        if not name.startswith("_") and not hasattr(value, "compute")
        if isinstance(_number(value), float)
    ]
    return [name for name in dict.fromkeys(names) if name not in job.params][:_MOST_NAMES]


def _reported(job: Job) -> list[tuple[int, int, float]]:
    """Return the offset, step and value of each report of the ranking metric."""
    points, offset, path = [], 0, f"{job.folder}/reports"
    if not os.path.exists(path):
        return []
    with open(path, "rb") as file:
        for line in file:
            if json.dumps(job.metric).encode() in line and line.endswith(b"]\n"):
                step, _, metrics = json.loads(line)
                if isinstance(value := values.decode(metrics.get(job.metric)), int | float):
                    points.append((offset, step, value))
            offset += len(line)
    return points
