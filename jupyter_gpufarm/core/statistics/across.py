"""Ranks the configurations of several sweeps on one leaderboard."""

from dataclasses import replace

from ...errors import InvalidSweep, suggest
from ...spec.api.views import Leaderboard
from ...spec.directions import guess_goal
from ...spec.rank_text import blocks_word
from ..goal import Goal
from ..sweep import Sweep
from . import remarks
from .comparison import compare, verdict
from .headline import has_trials_left, headline
from .lines import Block, Line, groups_of, lines_of, merit
from .ranking import metric_names, rank_of


def leaderboard(sweeps: list[Sweep], metric: str | None, maximize: bool | None) -> Leaderboard:
    """Rank by `metric`, or by a goal of the sweeps. Use only the seeds or repeats that all have."""
    return _leaderboard(sweeps, *_goal(sweeps, metric, maximize))


def guessing(sweeps: list[Sweep], metric: str | None) -> Leaderboard:
    """Rank by the goal that the sweeps agree on, or else by a guess at the direction of `metric`.

    With neither, give the figures of a metric that all have, and no best.
    """
    shown, goal = _goal(sweeps, metric, None, needs_choice=False)
    guess = None
    if metric and not goal.metric:
        maximize, guess = guess_goal(metric)
        goal = goal if maximize is None else replace(goal, metric=metric, maximize=maximize)
    return _leaderboard(sweeps, shown, goal).model_copy(update={"guess": guess})


def _leaderboard(sweeps: list[Sweep], metric: str, goal: Goal) -> Leaderboard:
    blocks = [_blocks(sweep, goal) for sweep in sweeps]
    shared, many = set.intersection(*blocks), blocks_word(goal.average_over)
    is_paired = len(shared) > 1 or all(each == shared for each in blocks)
    lines: list[Line] = []
    for sweep in sweeps:
        own = replace(goal, rank_by=sweep.goal.rank_by, picks_by=sweep.goal)
        lines += lines_of(sweep, own, metric, shared if is_paired else None)
    if goal.metric:
        lines.sort(key=lambda line: merit(line, goal))
    if goal.metric and is_paired:
        compare(lines, goal, trusts_race=False)
    words = [
        verdict(lines, goal, len(shared), [])
        if is_paired
        else f"The sweeps have fewer than two {many} in common, so nothing was tested, and the "
        f"order may be luck. Extend them to the same {many}."
    ]
    words += _beaten_sweeps(lines)
    if is_paired and any(each != shared for each in blocks):
        words.append(f"All figures are over the {len(shared)} {many} that the sweeps share.")
    mixed = [f"{s.name}: {text}" for s in sweeps if (text := remarks.mixed_revisions(s))]
    is_early = any(map(has_trials_left, sweeps))
    seeds = {"seeds": len(shared)} if is_paired and not goal.average_over else {}
    return Leaderboard(
        metric=metric,
        goal=goal.direction,
        best=0 if goal.metric and lines[0].results else None,
        average_over=list(goal.average_over),
        at_best_epoch=any(sweep.goal.peak for sweep in sweeps),
        ranks=[
            rank_of(line, goal).model_copy(update={"sweep": line.sweep.name, **seeds})
            for line in lines
        ],
        tied=sum(bool(line.tied) for line in lines),
        verdict=" ".join(filter(None, words + mixed)) or None,
        headline=headline(
            lines if goal.metric else [], goal, is_early=is_early, is_mixed=bool(mixed)
        ),
        remarks=[f"{s.name}: {n.text}" for s in sweeps if (n := remarks.best_epoch(s, s.goal))],
    )


def _beaten_sweeps(lines: list[Line]) -> list[str]:
    """Name the sweeps whose every configuration is behind the best, as a baseline may be."""
    names = dict.fromkeys(line.sweep.name for line in lines)
    contenders = {line.sweep.name for line in lines if line.tied is not False}
    beaten = " and ".join(f"'{name}'" for name in names if name not in contenders)
    return [f"The best is in '{lines[0].sweep.name}', and beats all of {beaten}."] if beaten else []


def _goal(
    sweeps: list[Sweep], metric: str | None, maximize: bool | None, needs_choice: bool = True
) -> tuple[str, Goal]:
    """Choose the metric to show, and the goal, which has no metric if nothing says what is best."""
    names = {sweep.name: metric_names(sweep) for sweep in sweeps}
    common = [n for n in names[sweeps[0].name] if all(n in own for own in names.values())]
    have = " ".join(f"'{name}' has: {', '.join(own) or 'none yet'}." for name, own in names.items())
    if not common:
        raise InvalidSweep(
            f"These sweeps have no metric in common. {have} `rank(metrics=...)` reads another "
            "from a sweep's logs.",
            "metric",
        )
    if metric is not None and metric not in common:
        raise InvalidSweep(
            f"Not every sweep has '{metric}'.{suggest(metric, common)} {have}", "metric"
        )
    goals = {
        (s.goal.metric, s.goal.maximize)
        for s in sweeps
        if s.goal.metric in common and metric in (None, s.goal.metric)
    }
    if maximize is None and len(goals) > 1 and needs_choice:
        listed = ", ".join(
            f"'{s.name}' to {s.goal.direction} {s.goal.metric}" for s in sweeps if s.goal.metric
        )
        raise InvalidSweep(
            f"The sweeps' goals differ: {listed}. Give `maximize` or `minimize`.", "metric"
        )
    if maximize is None and len(goals) == 1:
        metric, maximize = goals.pop()
    if metric is None and len(common) > 1 and "value" not in common and needs_choice:
        raise InvalidSweep(
            f"Say what to compare by, with `maximize` or `minimize`: {', '.join(common)}.", "metric"
        )
    metric = metric or ("value" if "value" in common else common[0])
    over = tuple(dict.fromkeys(name for sweep in sweeps for name in sweep.goal.average_over))
    for sweep in sweeps:
        if missing := [name for name in over if not any(name in c for c in sweep.configs)]:
            raise InvalidSweep(
                f"'{sweep.name}' has no axis '{missing[0]}', which another sweep averages over, so "
                f"their results can't be paired. Run it with the same values of {missing[0]}.",
                "average_over",
            )
    return metric, Goal(None if maximize is None else metric, bool(maximize), average_over=over)


def _blocks(sweep: Sweep, goal: Goal) -> set[Block]:
    return {
        *(groups_of(sweep, goal, len(sweep.rows)).repeats if goal.average_over else sweep.seeds)
    }
