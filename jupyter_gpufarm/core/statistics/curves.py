"""Prepares curves for drawing: averages them over seeds, and thins them but keeps extremes."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...spec.api.chart_models import Band, Thinned

POINTS = 400


def thin(points: Thinned, most: int = POINTS) -> Thinned:
    values = [y for _, y in points]
    return [points[index] for index in _keep(values, values, most)]


def band(seeds: Iterable[Thinned], most: int = POINTS) -> Band:
    """Average over seeds. Leave a gap where one has no finite value, which a mean would hide."""
    at: defaultdict[float, list[float | None]] = defaultdict(list)
    for points in seeds:
        for step, value in dict(points).items():
            at[step].append(value)
    steps = sorted(at)
    whole = [[] if None in at[step] else [v for v in at[step] if v is not None] for step in steps]
    low, high = ([pick(found, default=None) for found in whole] for pick in (min, max))
    kept = _keep(low, high, most)
    return Band(
        step=[steps[index] for index in kept],
        mean=[_mean(whole[index]) for index in kept],
        low=[low[index] for index in kept],
        high=[high[index] for index in kept],
        n=[len(at[steps[index]]) for index in kept],
    )


def averages(values: Sequence[float | None], parts: int) -> list[float | None]:
    """Give the mean of each of at most `parts` equal stretches."""
    stretches = (values[start:end] for start, end in _stretches(len(values), parts))
    return [_mean([value for value in stretch if value is not None]) for stretch in stretches]


def _mean(found: list[float]) -> float | None:
    return math.fsum(value / len(found) for value in found) if found else None


def _stretches(length: int, parts: int) -> Iterable[tuple[int, int]]:
    parts = max(1, min(parts, length))
    return itertools.pairwise(dict.fromkeys(length * part // parts for part in range(parts + 1)))


def _keep(low: list[float | None], high: list[float | None], most: int) -> list[int]:
    """Pick the indices to draw: both ends, and each stretch's lowest, highest and first gap."""
    if len(low) <= most:
        return list(range(len(low)))
    kept = {0, len(low) - 1}
    # A power of two, so that a curve which grows keeps its points, and only new ones are sent.
    stride = 1 << (math.ceil(len(low) / (most // 2)) - 1).bit_length()
    for start in range(0, len(low), stride):
        end = min(start + stride, len(low))
        known = [index for index in range(start, end) if low[index] is not None]
        if len(known) < end - start:
            kept.add(low.index(None, start, end))
        if known:
            kept.add(min(known, key=lambda index: low[index] or 0))
            kept.add(max(known, key=lambda index: high[index] or 0))
    return sorted(kept)
