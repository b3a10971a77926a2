"""Splits the spread between trials into the shares of parameters, interactions and the seed."""

import bisect
import math
from collections.abc import Hashable, Iterable
from typing import Any

from ...spec.api.views import Share
from ...spec.grid.configurations import Config, canonical
from .inference import mean

_BINS = 5
Levels = list[int]  # of one parameter in each configuration, numbered from 0


def shares(configs: list[Config], results: list[list[float]]) -> list[Share] | None:
    """Give the main effects of an analysis of variance, less what chance alone would give them.

    Each configuration counts once, however many seeds it has. None if they are too few to tell
    the parameters apart.
    """
    scale = max(abs(value) for row in results for value in row) or 1  # or squares could overflow
    results = [[value / scale for value in row] for row in results]
    means, count = [mean(row) for row in results], len(results)
    freedom = sum(map(len, results)) - count
    seed = sum(map(_squares, results)) / freedom if freedom else 0.0
    noise = seed * mean([1 / len(row) for row in results])  # the variance that it gives a mean
    squares = _squares(means)
    between = max(0.0, (squares - (count - 1) * noise) / count)
    if between + seed < 1e-28:
        return []
    levels, is_whole = _levels(configs)
    if (spare := count - 1 - sum(map(max, levels.values()))) < 0:
        return None
    fitted = _fitted_squares(levels, means) if levels else {}
    # Where the parameters are not balanced, their interactions are noise to the fit as well.
    chance = noise if is_whole or not spare else max(0, squares - sum(fitted.values())) / spare
    effects = {k: max(0.0, (v - max(levels[k]) * chance) / count) for k, v in fitted.items()}
    total, explained = between + seed, sum(effects.values())
    weight = (between / explained if explained > between else 1) / total
    found = [Share(kind="parameter", name=k, share=v * weight) for k, v in effects.items()]
    found.sort(key=lambda each: -round(each.share, 9))
    if (rest := (between - explained) / total) > 1e-9:
        found.append(Share(kind="interactions", name="interactions", share=rest))
    return found + [Share(kind="seed", name="seed", share=seed / total)] * bool(freedom)


def _squares(found: list[float]) -> float:
    middle = mean(found)
    return math.fsum((value - middle) ** 2 for value in found)


def _fitted_squares(levels: dict[str, Levels], means: list[float]) -> dict[str, float]:
    """Split the squares that all parameters explain together among them (Pratt's measure).

    Fitted one at a time, a parameter with no effect would be credited with that of another that
    varies with it. Parameters that always vary together get equal parts.
    """
    import numpy as np
    from scipy.sparse import csr_array, hstack
    from scipy.sparse.linalg import lsqr

    rows, blocks = np.arange(len(means)), []
    for numbers in map(np.array, levels.values()):
        blocks.append(csr_array((np.bincount(numbers)[numbers] ** -0.5, (rows, numbers))))
    design, centred = hstack(blocks, format="csr"), np.array(means) - mean(means)
    size = np.abs(centred).max() or 1
    weights = lsqr(design, centred / size, atol=1e-12, btol=1e-12, iter_lim=200)[0] * size
    parts = weights * (design.T @ (design @ weights))
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
    return dict(zip(levels, np.add.reduceat(parts, starts).tolist(), strict=True))


def _levels(configs: list[Config]) -> tuple[dict[str, Levels], bool]:
    """Number the values of each parameter that varies, and say if every combination is there."""
    given = {
        name: [config.get(name, {"$": "default"}) for config in configs]
        for name in dict.fromkeys(name for config in configs for name in config)
    }
    found = {
        name: _numbered(each if _is_number(each) else canonical(each) for each in values)
        for name, values in given.items()
    }
    is_whole = math.prod(max(levels) + 1 for levels in found.values()) == len(configs)
    for name, values in given.items() if not is_whole else ():
        if max(found[name]) >= _BINS and all(map(_is_number, values)):
            found[name] = _binned(values)
    return {name: levels for name, levels in found.items() if max(levels)}, is_whole


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _numbered(values: Iterable[Hashable]) -> Levels:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def _binned(given: list[Any]) -> Levels:
    bins, ordered = min(_BINS, max(2, len(given) // 3)), sorted(given)
    cuts = [ordered[len(given) * part // bins] for part in range(1, bins)]
    return _numbered(bisect.bisect_right(cuts, value) for value in given)
