"""Finds the parameters, and the seeds, that change no result.

A value that never reaches the training gives exactly the same result for the same seed. That
shows whatever kept it from arriving, which no reading of the source could.
"""

import re
from collections.abc import Hashable
from fractions import Fraction
from typing import Any
from weakref import WeakKeyDictionary

from ...spec.grid.configurations import Config, canonical
from ..sweep import Sweep
from ..trial import Trial, finite

_EQUAL_PAIRS = 3  # fewer can agree by chance, as accuracies on a small test set do
_MOST_SUSPECTS = 20
_GROWTH = 1.05  # a large sweep is looked at again once it has so many more results
# Metrics that differ from run to run, whatever the code is given.
_OF_THE_MACHINE = re.compile(r"(?i)time|second|duration|elapsed|speed|throughput|mem|[fs]ps$|^pid$")

_cache: WeakKeyDictionary[Sweep, tuple[int, object, list[str]]] = WeakKeyDictionary()


def without_effect(sweep: Sweep) -> list[str]:
    """Give the parameters whose values have so far given the same results for the same seeds."""
    count, is_over = sweep.counts["done"], sweep.state == "finished"
    known, about = _cache.get(sweep), (is_over, sweep.goal.metric, str(sweep.later_metrics))
    if not known or known[1] != about or count > known[0] * (1 if is_over else _GROWTH):
        known = _cache[sweep] = count, about, _find_unused(sweep, is_over)
    return known[2]


def apart_from(config: Config, names: frozenset[str] | list[str]) -> str:
    """Give a key that is equal for configurations which differ only in these parameters."""
    return canonical({name: value for name, value in config.items() if name not in names})


def seeds_agree(sweep: Sweep) -> bool:
    """Say whether every seed of each configuration has given the same result."""
    metric = sweep.goal.metric
    first: dict[int, Any] = {}
    pairs = 0
    for trial in sweep.trials.values():
        result = trial.metrics.get(metric) if metric else trial.metrics or None
        if result is None:
            continue
        pairs += trial.config in first
        if first.setdefault(trial.config, result) != result:
            return False
    return pairs >= max(1, min(_EQUAL_PAIRS, len(sweep.trials) - len(sweep.configs)))


def _find_unused(sweep: Sweep, is_over: bool) -> list[str]:
    results = [
        (t, key) for t in list(sweep.trials.values()) if (key := _result(sweep, t)) is not None
    ]
    unused: set[str] = set()
    for names in _suspects(sweep, results):
        if not names <= unused and _change_nothing(sweep, names, results, is_over):
            unused |= names
    return sorted(unused)


def _result(sweep: Sweep, trial: Trial) -> Hashable | None:
    if sweep.goal.metric:  # the last value: runs of several lengths may well share their best one
        return finite(trial.metrics.get(sweep.goal.metric))
    return tuple(sorted(_measured(sweep, trial).items())) or None


def _measured(sweep: Sweep, trial: Trial) -> dict[str, float]:
    """Give a trial's finite metrics, less those that time it or only repeat a parameter."""
    config = sweep.configs[trial.config]
    return {
        name: number
        for name, value in trial.metrics.items()
        if name not in config and not _OF_THE_MACHINE.search(name)
        if (number := finite(value)) is not None
    }


def _suspects(sweep: Sweep, results: list[tuple[Trial, Hashable]]) -> list[frozenset[str]]:
    """List the sets of parameters in which trials with one seed and one result differ."""
    first: dict[tuple[int, Hashable], Trial] = {}
    suspects: dict[frozenset[str], None] = {}
    for trial, result in results:
        other = first.setdefault((trial.seed, result), trial)
        if other is not trial and len(suspects) < _MOST_SUSPECTS:
            a, b = sweep.configs[trial.config], sweep.configs[other.config]
            suspects[frozenset(n for n in a.keys() | b.keys() if a.get(n) != b.get(n))] = None
    return sorted(filter(None, suspects), key=len)


def _change_nothing(
    sweep: Sweep, names: frozenset[str], results: list[tuple[Trial, Hashable]], is_over: bool
) -> bool:
    first: dict[tuple[int, str], tuple[Trial, Hashable]] = {}
    pairs, is_beyond_chance = 0, False
    for trial, result in results:
        key = trial.seed, apart_from(sweep.configs[trial.config], names)
        other, expected = first.setdefault(key, (trial, result))
        if other is trial:
            continue
        if result != expected:
            return False
        pairs += 1
        if isinstance(result, float) and _has_many_digits(result):
            is_beyond_chance = True
            continue
        # A round result can repeat by chance, so compare the other metrics too.
        own, others = _measured(sweep, trial), _measured(sweep, other)
        given = [sweep.configs[trial.config].get(name) for name in names]
        if any(others.get(n) != value and value not in given for n, value in own.items()):
            return False
        is_beyond_chance = is_beyond_chance or any(map(_has_many_digits, own.values()))
    names_a_winner = is_over and sweep.goal.metric  # a tie must not pass for a win
    return pairs >= (1 if is_beyond_chance or names_a_winner else _EQUAL_PAIRS)


def _has_many_digits(value: float) -> bool:
    """False for a rounded number, and for a share of a small test set such as 337/360."""
    simple = (round(value, 4), float(Fraction(value).limit_denominator(1000)))
    return all(abs(value - each) > 1e-7 * abs(value) for each in simple)
