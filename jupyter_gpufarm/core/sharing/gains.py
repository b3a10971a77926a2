"""Compares the pace of a GPU with two numbers of trials on it."""

import math
import statistics
from collections import deque
from typing import Literal, NamedTuple

Basis = Literal["lengths", "reports", "utilization"]

WORTHWHILE = 1.05  # the least gain for which more trials stay on a GPU
_KEPT_CONFIGS, _KEPT_COSTS = 64, 12
_ALIKE = 0.1  # the standard deviation of the logarithms of lengths that pass as equal
_LEAST_NOISE = 0.01


class Gain(NamedTuple):
    """How many times as much a GPU gets done."""

    factor: float
    basis: Basis


class Costs:
    """The newest costs of a piece of work in GPU-seconds, by configuration."""

    def __init__(self) -> None:
        self.of: dict[int, deque[float]] = {}
        self.count = 0

    def add(self, config: int, cost: float) -> None:
        self.of[config] = self.of.pop(config, deque(maxlen=_KEPT_COSTS))
        self.of[config].append(cost)
        self.count += 1
        if len(self.of) > _KEPT_CONFIGS:
            del self.of[next(iter(self.of))]

    def newest(self, count: int) -> list[float]:
        return [cost for costs in self.of.values() for cost in costs][-count:]


def paired(before: Costs, after: Costs, least: int) -> float | None:
    """Compare each configuration with itself. Return None while noise could hide the answer.

    It takes at least `least` costs from `after`, and answers in any case once it has four times
    as many.
    """
    pairs = [(before.of[config], after.of[config]) for config in after.of.keys() & before.of.keys()]
    logs = [math.log(statistics.median_low(old) / cost) for old, new in pairs for cost in new]
    if len(logs) < least:
        return None
    noise = max(statistics.stdev(logs), _LEAST_NOISE)
    error = noise * math.sqrt(1 / len(logs) + 1 / sum(len(old) for old, _ in pairs))
    middle = statistics.median(logs)
    is_clear = abs(middle - math.log(WORTHWHILE)) > 2 * error
    return math.exp(middle) if is_clear or len(logs) >= min(4 * least, _KEPT_COSTS) else None


def unpaired(before: Costs, after: Costs, least: int, only_if_alike: bool) -> float | None:
    """Compare different configurations, from at least `least` costs of `after`."""
    old, new = before.newest(4 * least), after.newest(4 * least)
    if not old or len(new) < least:
        return None
    spreads = (statistics.pstdev(map(math.log, costs)) for costs in (old[-least:], new))
    factor = statistics.median_low(old) / statistics.median(new)
    # More trials don't help here: in the order of a grid, lengths often rise or fall steadily.
    is_clear = max(spreads) < min(_ALIKE, abs(math.log(factor / WORTHWHILE)) / 3)
    return factor if is_clear or not only_if_alike else None
