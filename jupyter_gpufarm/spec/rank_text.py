"""The words, marks and digits with which figures and tables show a leaderboard."""

import itertools
import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..remote import values
from .api.views import Leaderboard, Rank
from .grid.configurations import show

TIED, INCOMPLETE, STOPPED = "†", "‡", "§"
ABSENT = "\N{EN DASH}"
_NOISE = 1e-12  # relative to a mean, less than this is a rounding error
_TIE_BREAKING_DIGITS = 3


class Standing(NamedTuple):
    """What the ranking says of one configuration, beside its figures."""

    is_best: bool
    mark: str  # TIED, INCOMPLETE, STOPPED, a tie with one of the other two, or nothing


def standings(board: Leaderboard) -> list[Standing]:
    """With no goal, nothing is best or tied."""
    best = board.best if board.goal else None
    found = []
    for place, rank in enumerate(board.ranks):
        tie = TIED if best not in (None, place) and rank.tied else ""
        is_short = not rank.whole or rank.n < planned(rank)
        found.append(
            Standing(place == best, tie + (STOPPED if rank.stopped else INCOMPLETE * is_short))
        )
    return found


def meanings(marks: str) -> dict[str, str]:
    """Explain each mark that occurs in `marks`."""
    known = {
        TIED: "may be as good as the best",
        INCOMPLETE: "some results are missing",
        STOPPED: "stopped early",
    }
    return {mark: words for mark, words in known.items() if mark in marks}


def planned(rank: Rank) -> int:
    """Give the `n` of a complete configuration."""
    return rank.seeds if rank.repeats is None else rank.repeats


def repeats_of(board: Leaderboard) -> str:
    """Name what the means are taken over."""
    return blocks_word(board.average_over)


def blocks_word(average_over: Sequence[str]) -> str:
    """Name what results are paired on, in the plural."""
    return f"values of {' and '.join(average_over)}" if average_over else "seeds"


def revisions_note(ranks: Sequence[Rank]) -> list[str]:
    """Give one sentence if the results are of several revisions, and else none."""
    is_mixed = len({revision for rank in ranks for revision in rank.revisions}) > 1
    return ["The results come from different revisions of the code."] * is_mixed


def best_epoch_note(board: Leaderboard) -> list[str]:
    return ["Each trial counts at its best epoch, which flatters."] * board.at_best_epoch


def printable(text: str) -> str:
    """Make text one line, with its control characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def parameter_texts(ranks: Sequence[Rank]) -> dict[str, list[str]]:
    """For each parameter that varies, give its value in each rank as a short text."""
    columns = {}
    for name in dict.fromkeys(name for rank in ranks for name in rank.params):
        exact = [show(rank.params[name]) if name in rank.params else ABSENT for rank in ranks]
        if len(set(exact)) == 1:
            continue
        short = [
            _short(rank.params.get(name), text) for rank, text in zip(ranks, exact, strict=True)
        ]
        columns[name] = list(map(printable, short if len(set(short)) == len(set(exact)) else exact))
    return columns


def _short(data: Any, exact: str) -> str:
    """Leave out the quotes of text, and most digits of a number that a search has drawn."""
    value = values.decode(data)
    if isinstance(value, float) and len(exact) > 10:
        return f"{value:.3g}"
    return value if type(value) is str and value.strip() else exact


def mean_of(rank: Rank) -> float | None:
    return rank.mean if rank.mean is not None and math.isfinite(rank.mean) else None


def interval_of(rank: Rank) -> tuple[float, float] | None:
    low, high = rank.ci_low, rank.ci_high
    if low is None or high is None or mean_of(rank) is None or not math.isfinite(high - low):
        return None
    return low, high


def half_width(rank: Rank) -> float | None:
    """Give the distance from the mean to the ends of its interval, which is symmetric."""
    if (interval := interval_of(rank)) is None:
        return None
    half = (interval[1] - interval[0]) / 2
    return half if half > _NOISE * abs(rank.mean or 0) else 0.0


def exponent(number: float) -> int:
    return math.floor(math.log10(abs(number))) if number else 0


def decimals(ranks: Sequence[Rank]) -> int:
    """Choose the decimal places that show the intervals, and the differences that matter.

    A usual interval gets two digits and the narrowest one. Means with no interval get three.
    """
    scored = [(mean, half_width(rank)) for rank in ranks if (mean := mean_of(rank)) is not None]
    if not scored:
        return 0
    means = [mean for mean, _ in scored]
    if halves := [half for _, half in scored if half]:
        places = max(1 - exponent(statistics.median_low(halves)), -exponent(min(halves)))
    elif all(mean.is_integer() for mean in means):
        return 0
    else:
        places = 2 - exponent(min(abs(mean) for mean in means if mean))
        if _NOISE * abs(means[0]) < (span := max(means) - min(means)) < math.inf:
            places = max(places, 1 - exponent(span))
    # Means that no interval speaks for, and the first and its nearest rival, should print apart.
    points = sorted(mean for mean, half in scored if not half)
    pairs = [*itertools.pairwise(points), *((means[0], other) for other in means[1:])]
    pairs = [pair for pair in pairs if not math.isclose(*pair, rel_tol=_NOISE)]
    for more in range(places, places + _TIE_BREAKING_DIGITS + 1):
        if all(round(one, more) != round(other, more) for one, other in pairs):
            return more
    return places + 1


def plain_table(board: Leaderboard, most: int | None = None) -> list[list[str]]:
    """Give the header and the rows of a leaderboard, for a terminal or a saved notebook."""
    ranks = [rank for rank in board.ranks if rank.n][:most]
    means = {mean for rank in ranks if (mean := mean_of(rank)) is not None}
    digits = next((n for n in range(5, 10) if len({f"{m:.{n}g}" for m in means}) == len(means)), 5)

    def interval(rank: Rank) -> str:
        return " to ".join(f"{end:.{digits}g}" for end in interval_of(rank) or ()) or "n/a"

    columns = {
        "configuration" if board.best is None else "best first": [rank.label for rank in ranks],
        f"mean {board.metric}": [f"{rank.mean:.{digits}g}" for rank in ranks],
        "95% interval": list(map(interval, ranks)),
        repeats_of(board): [f"{rank.n} of {planned(rank)}" for rank in ranks],
    }
    if any(rank.revisions for rank in ranks):
        columns["revision"] = ["+".join(map(str, rank.revisions)) for rank in ranks]
    if board.best is not None and any(words := list(map(_against_the_best, ranks[1:]))):
        columns["against the best"] = ["", *words]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _against_the_best(rank: Rank) -> str:
    if rank.stopped or not rank.whole:
        return "stopped" if rank.stopped else "incomplete"
    return {True: "tied", False: "worse", None: ""}[rank.tied]
