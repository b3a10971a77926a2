"""Tests which configurations differ from the best, and words the verdict of a leaderboard."""

from dataclasses import dataclass

from ...spec.api.views import Share
from ...spec.options.rule_options import FIRST_SEEDS
from ..records import Stop
from ..sweep import Sweep
from ..trial import Trial, finite
from . import effects, inference, spread


@dataclass
class Line:
    """The results of one configuration, from which a row of the leaderboard is made."""

    config: int
    results: dict[int, float]  # the finite ones, by the position of the seed
    whole: bool  # whether every seed that has ended gave a finite result
    stop: Stop | None
    tied: bool | None = None
    p_value: float | None = None

    @property
    def is_constant(self) -> bool:
        """Whether its seeds show no variation, from which a test could judge a difference."""
        return len(set(self.results.values())) <= 1


def line_of(sweep: Sweep, index: int, row: list[Trial], metric: str | None) -> Line:
    found = {t.turn: finite(t.metrics.get(metric or "")) for t in row if t.has_ended}
    results = {turn: value for turn, value in found.items() if value is not None}
    stop = sweep.stop_of(row)
    # The seeds that ended before the rest were killed are the fast ones, and no fair sample.
    fair = {} if stop and "check" in stop else results
    return Line(index, fair, len(results) == len(found), stop)


def twins_of(sweep: Sweep, lines: list[Line], unused: list[str]) -> dict[int, Line]:
    """Map each configuration to an earlier line that differs only in `unused` parameters."""
    first: dict[str, Line] = {}
    twins = {}
    for line in lines if unused else ():
        key = effects.apart_from(sweep.configs[line.config], unused)
        if first.setdefault(key, line) is not line:
            twins[line.config] = first[key]
    return twins


def compare(lines: list[Line], is_own_goal: bool = True) -> None:
    """Set which lines are tied with the first, by paired t-tests with Holm's correction.

    The race has judged those that it dropped, but only by the sweep's own goal.
    """
    best, *others = lines
    if len(best.results) < 2 or not best.whole or best.stop:
        return
    if all(line.is_constant for line in lines):
        return
    p_values = {}
    for line in others:
        pairs = [best.results[turn] - v for turn, v in line.results.items() if turn in best.results]
        varies = not (best.is_constant and line.is_constant)
        if is_own_goal and line.whole and line.stop and line.stop["rule"] == "race":
            line.tied = False
        elif line.whole and not line.stop and len(pairs) > 1 and varies:
            p_values[line.config] = inference.paired_p(pairs)
    corrected = inference.holm(p_values, len(others))
    best.tied = True
    for line in others:
        if (p_value := corrected.get(line.config)) is not None:
            line.tied, line.p_value = p_value >= inference.LEVEL, p_value


def verdict(sweep: Sweep, lines: list[Line], unused: list[str]) -> str | None:
    """Word the verdict. Configurations that differ only in `unused` parameters share a line."""
    if not unused:
        return _verdict(sweep, lines, "all others")
    names = " and ".join(f"'{name}'" for name in unused)
    refusal = f"There is no verdict on {names}, whose values gave exactly the same results."
    rest = _verdict(sweep, lines, "the rest") if len(lines) > 1 else None
    return f"{refusal} Leaving that aside, {rest[0].lower()}{rest[1:]}" if rest else refusal


def _verdict(sweep: Sweep, lines: list[Line], everyone: str) -> str | None:
    if not any(line.results for line in lines):
        return None
    if len(sweep.seeds) == 1:
        return (
            "One seed cannot show how much a result varies, so there are no intervals, and the "
            "order may be luck. Add seeds to find out."
        )
    if all(len(line.results) < 2 for line in lines):
        return "There are no intervals until a configuration has results from two seeds."
    if all(line.is_constant for line in lines):
        return (
            "There is no verdict: every seed gave the same result, so nothing shows how much of a "
            "difference is chance."
        )
    others = [line.tied for line in lines[1:]]
    if not lines[0].tied or not others:
        return None
    tied, worse, left_out = map(others.count, (True, False, None))
    if not tied and not worse:
        return "No other configuration can be compared with the best."
    found = (
        f"{tied:,} other configuration{'s' * (tied > 1)} cannot be told from the best"
        if tied
        else f"The best is ahead of {everyone if not left_out else f'{worse:,} others'}"
    )
    rest = f" {left_out:,} could not be compared, for lack of results that vary by seed." * bool(
        left_out
    )
    return f"{found}, at the 5% level over paired seeds.{rest}"


def spread_of(sweep: Sweep, lines: list[Line]) -> tuple[list[Share], str | None]:
    stops = [line.stop for line in lines if line.stop]
    if any("check" in stop for stop in stops):
        return [], "Only the survivors of early stopping have results, so the spread is not known."
    raced = any(stop["rule"] == "race" for stop in stops)
    seeds = FIRST_SEEDS if raced else len(sweep.seeds)
    found = {
        line.config: results
        for line in lines
        if line.whole and (results := [v for turn, v in line.results.items() if turn < seeds])
    }
    if len(found) < 2:
        return [], None
    notes = [f"It is of the first {seeds} seeds, which every configuration got."] * raced
    notes += ["With one seed, its share is hidden in the others."] * (seeds == 1)
    if broken := sum(not line.whole for line in lines):
        notes.append(f"It leaves out {broken:,} with a seed that failed or gave no finite value.")
    shares = spread.shares([sweep.configs[index] for index in found], list(found.values()))
    if shares is None:
        return [], "The configurations are too few to tell the effects of their parameters apart."
    return shares, " ".join(notes) or None
