"""Carries out `rank`: changes what a sweep is ranked by, and runs nothing."""

import asyncio
from dataclasses import replace

from ...core import records
from ...core.goal import Goal
from ...core.statistics.ranking import metric_names
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...errors import InvalidSweep, NotFound, suggest
from ...spec.api.ranking_requests import RankRequest
from ...spec.grid.repeats import check_repeats
from ...spec.options.launch_options import read_options
from ...spec.options.metric_options import check_pattern
from ...spec.options.rule_options import NO_GOAL_FOR_BEST
from ..farm import Farm
from . import measuring
from .open_sweeps import OpenSweep
from .stored_metrics import Found, printed_names

_AT_ONCE = 200  # trials
_MOST_PROBLEMS = 3


async def rank(farm: Farm, name: str, request: RankRequest) -> OpenSweep:
    """Read all that the new goal needs first, so that a refusal changes nothing."""
    runner, entry = farm.runner, await farm.entry(name)
    entry.secrets |= {k: v for k, v in request.secrets.items() if k in entry.secret_names()}
    launched, goal = entry.sweep.spec.id, _goal(entry.sweep, request)
    added = _added_metrics(entry.sweep, request, goal)
    wanted = entry.sweep.later_metrics | added
    found: dict[str, Found] = {}
    while unread := _unread(entry.sweep, found)[: _AT_ONCE * bool(added or goal.peak)]:
        asked = [measuring.question(entry, t, t.ending, [goal], wanted) for t in unread]
        found |= zip((t.id for t in unread), await measuring.answers(entry, asked), strict=True)
        entry = await farm.entry(name)  # more trials may have ended, and it may have been closed
        if entry.gone or entry.sweep.spec.id != launched:
            raise NotFound(f"Sweep '{name}' was deleted.")
    for metric in added if found else ():
        if not any(metric in each["metrics"] for each in found.values()):
            raise await _not_found(entry, metric, found)
    runner.remember(entry, *_records(entry.sweep, goal, added, found))
    return entry


def _goal(sweep: Sweep, request: RankRequest) -> Goal:
    options, goal = read_options(request.model_dump(exclude={"secrets"})), sweep.goal
    if not request.model_dump(exclude={"secrets"}, exclude_defaults=True):
        raise InvalidSweep("Give rank() maximize, minimize, rank_by, average_over or metrics.")
    if options.metric:
        goal = replace(goal, metric=options.metric, maximize=bool(options.maximize))
    if request.average_over is not None:
        check_repeats(options.average_over, sweep.grid)
        goal = replace(goal, average_over=tuple(dict.fromkeys(options.average_over)))
    goal = replace(goal, rank_by=request.rank_by or goal.rank_by)
    if goal.rank_by == "best" and goal.metric is None:
        raise InvalidSweep(NO_GOAL_FOR_BEST, "rank_by")
    return goal


def _added_metrics(sweep: Sweep, request: RankRequest, goal: Goal) -> dict[str, str | None]:
    """Give the metrics to look for, which include that of the goal if no trial has it."""
    given, known = read_options({"metrics": request.metrics}).metrics, metric_names(sweep)
    asked = dict(given) if isinstance(given, dict) else dict.fromkeys(given)
    for name, pattern in asked.items():
        if pattern is not None:
            check_pattern(name, pattern)
            if name in known and name not in sweep.later_metrics:
                raise InvalidSweep(
                    f"The trials have a metric '{name}' already. Give the pattern another name.",
                    "metrics",
                )
    if request.maximize or request.minimize:
        asked.setdefault(str(goal.metric), None)
    return {name: pattern for name, pattern in asked.items() if pattern or name not in known}


def _unread(sweep: Sweep, found: dict[str, Found]) -> list[Trial]:
    return [t for t in sweep.trials.values() if t.state == "done" and t.id not in found]


def _records(
    sweep: Sweep, goal: Goal, added: dict[str, str | None], found: dict[str, Found]
) -> list[records.Observed]:
    written: list[records.Observed] = []
    for name, each in found.items():
        trial = sweep.trials[name]
        # What an earlier pattern found must not stay beside what the new one finds.
        stale = {metric: None for metric in added if added[metric] and metric in trial.metrics}
        metrics = {k: v for k, v in (stale | each["metrics"]).items() if trial.metrics.get(k) != v}
        peaks = {k: v for k, v in each["peaks"].items() if trial.peak(goal) != v}
        if metrics or peaks:
            written.append(
                records.Measure(type="measure", trial=name, metrics=metrics, peaks=peaks)
            )
    ranked = records.Rank(
        type="rank",
        metric=goal.metric,
        maximize=goal.maximize,
        rank_by=goal.rank_by,
        average_over=list(goal.average_over),
        metrics=sweep.later_metrics | added,
    )
    problems = dict.fromkeys(text for each in found.values() for text in each["problems"])
    for text in list(problems)[:_MOST_PROBLEMS]:
        written.append(records.Note(type="note", key=text, level="warning", text=text))
    return [*written, ranked]


async def _not_found(entry: OpenSweep, metric: str, found: dict[str, Found]) -> InvalidSweep:
    trial, names = entry.sweep.trials[next(iter(found))], metric_names(entry.sweep)
    printed = await asyncio.to_thread(printed_names, entry.folder.trial(trial.id), trial.attempt)
    offered = list(dict.fromkeys([*names, *printed[:12]]))
    problem = next((text for each in found.values() for text in each["problems"]), None)
    return InvalidSweep(
        f"No trial gave, printed or wrote a number called '{metric}', so nothing was changed."
        f"{suggest(metric, offered)} {problem or f'They have: {_listed(offered)}.'}",
        "metrics",
    )


def _listed(names: list[str]) -> str:
    return ", ".join(names) or "none"
