"""Ranks the configurations of a sweep, with the uncertainty that their seeds show."""

import importlib
import math
from weakref import WeakKeyDictionary

from ...errors import InvalidSweep, suggest
from ...remote import values
from ...spec.api.views import Leaderboard, Rank
from ...spec.grid.configurations import Config, show
from ..sweep import Sweep
from ..trial import Trial
from . import effects, inference
from .comparison import Line, compare, line_of, spread_of, twins_of, verdict

_NO_NUMBER = (
    "They gave no number that has a name. Return it, print it as `name: 0.9`, or call gf.report."
)
_cache: WeakKeyDictionary[Sweep, tuple[int, dict[object, Leaderboard]]] = WeakKeyDictionary()


def preload() -> None:
    """Import what a leaderboard needs of SciPy, which takes longer than to rank 10,000 trials."""
    inference.special()
    importlib.import_module("scipy.sparse.linalg")


def label(config: Config) -> str:
    return " ".join(f"{name}={show(value)}" for name, value in config.items())


def short_label(sweep: Sweep, index: int) -> str:
    """Label a configuration without the parameters that are the same in all."""
    config = sweep.configs[index]
    constants = {name for axis in sweep.grid if len(axis) == 1 for name in axis[0]}
    first = {name: value for axis in sweep.grid for name, value in axis[0].items()}
    varying = {k: v for k, v in config.items() if k not in constants or v != first[k]}
    return label(varying or config) or "defaults"


def metric_names(sweep: Sweep) -> list[str]:
    """List the numeric metrics of the trials that are done."""
    return list(
        dict.fromkeys(
            name
            for trial in list(sweep.trials.values())
            for name, value in trial.metrics.items()
            if isinstance(values.decode(value), int | float)
        )
    )


def default_metric(sweep: Sweep) -> str | None:
    if sweep.spec.options.metric:
        return sweep.spec.options.metric
    names = metric_names(sweep)
    return "value" if "value" in names else names[0] if len(names) == 1 else None


def check_metric(sweep: Sweep, metric: str | None) -> None:
    """Refuse a metric that no finished trial has."""
    if not sweep.counts["done"] or metric in (names := metric_names(sweep)):
        return
    if metric == sweep.spec.options.metric:  # also offer the names that trials saw and did not keep
        seen = (trial.evidence.get("names") for trial in list(sweep.trials.values()))
        names = list(dict.fromkeys([*names, *next(filter(None, seen), ())]))
    have = f"They gave: {', '.join(names)}." if names else _NO_NUMBER
    if metric is None:
        raise InvalidSweep(f"Name the metric to summarize the trials by. {have}", "metric")
    raise InvalidSweep(
        f"No trial gave a number called '{metric}'.{suggest(metric, names)} {have}", "metric"
    )


def merit(sweep: Sweep, trials: list[Trial]) -> tuple[int, float]:
    """Give a key that sorts the best first: whole, stopped, with a bad seed, and with no result."""
    if sweep.spec.options.metric is None:
        return 0, 0.0
    stop = sweep.stop_of(trials)
    if stop and (check := stop.get("check")):
        return 3, -check  # it has no mean
    losses = [trial.loss for trial in trials if trial.loss is not None]
    if not losses:
        return 3, 0.0
    is_broken = len(losses) < sum(trial.has_ended for trial in trials)
    return 2 if is_broken else int(bool(stop)), inference.mean(losses)


def leaderboard(
    sweep: Sweep, metric: str | None, most: int | None = None, maximize: bool | None = None
) -> Leaderboard:
    """Give the figures of `metric`, in the order of the sweep's goal; with no goal, in grid order.

    With `maximize`, rank by `metric` instead: highest first if true, lowest first if false.
    """
    if (metric, maximize) == (sweep.spec.options.metric, bool(sweep.spec.options.maximize)):
        maximize = None
    if (kept := _cache.get(sweep)) is None or kept[0] != sweep.results_version:
        kept = _cache[sweep] = sweep.results_version, {}
    if (asked := (metric, most, maximize)) not in kept[1]:
        kept[1][asked] = _leaderboard(sweep, *asked)
    return kept[1][asked]


def _merit_of(line: Line, maximize: bool) -> tuple[int, float]:
    if not line.results:
        return 3, 0.0
    mean = inference.mean(list(line.results.values()))
    return int(bool(line.stop)) if line.whole else 2, -mean if maximize else mean


def _leaderboard(
    sweep: Sweep, metric: str | None, most: int | None, maximize: bool | None
) -> Leaderboard:
    rows = sweep.by_config()
    lines = [line_of(sweep, index, row, metric) for index, row in enumerate(rows)]
    if maximize is None:
        lines.sort(key=lambda line: merit(sweep, rows[line.config]))
    else:
        lines.sort(key=lambda line: _merit_of(line, maximize))
    is_own = sweep.spec.options.metric in (metric, None)
    unused = effects.without_effect(sweep) if is_own else []
    twins = twins_of(sweep, lines, unused)
    distinct = [line for line in lines if line.config not in twins]
    has_goal = maximize is not None or metric == sweep.spec.options.metric
    if metric is not None and distinct and has_goal and not (twins and len(distinct) == 1):
        compare(distinct, is_own_goal=maximize is None)
    for line in lines:
        line.tied = twins.get(line.config, line).tied
    shares, note = spread_of(sweep, lines)
    return Leaderboard(
        metric=metric,
        ranks=[_rank(sweep, line) for line in lines[:most]],
        tied=sum(bool(line.tied) for line in lines),
        verdict=verdict(sweep, distinct, unused),
        spread=shares,
        spread_note=note,
    )


def _rank(sweep: Sweep, line: Line) -> Rank:
    found = list(line.results.values())
    mean = inference.mean(found) if found else None
    std = low = high = None
    if mean is not None and len(found) > 1:
        std = inference.deviation(found)
        half = inference.t_quantile(len(found) - 1) * std / math.sqrt(len(found))
        low, high = mean - half, mean + half
    return Rank(
        config=line.config,
        params=sweep.configs[line.config],
        label=short_label(sweep, line.config),
        mean=mean,
        std=std,
        ci_low=low,
        ci_high=high,
        n=len(found),
        seeds=len(sweep.seeds),
        whole=line.whole,
        tied=line.tied,
        p_value=line.p_value,
        stopped=line.stop["reason"] if line.stop else None,
    )
