"""Tests which configurations differ from the best, and words the verdict of a leaderboard."""

from ...spec.rank_text import blocks_word
from ..goal import Goal
from . import effects, inference
from .lines import Line


def twins_of(lines: list[Line], unused: list[str]) -> dict[int, Line]:
    """Map each configuration to an earlier line that differs only in `unused` parameters."""
    first: dict[str, Line] = {}
    twins = {}
    for line in lines if unused else ():
        key = effects.apart_from(line.params, unused)
        if first.setdefault(key, line) is not line:
            twins[line.config] = first[key]
    return twins


def compare(lines: list[Line], goal: Goal, trusts_race: bool) -> None:
    """Set which lines are tied with the first, by paired t-tests with Holm's correction.

    A race has judged those that it dropped, but only by the goal and the code that it had.
    """
    best, *others = lines
    if len(best.results) < 2 or not best.is_complete or best.stop:
        return
    if all(line.is_constant for line in lines):
        return
    p_values = {}
    for place, line in enumerate(others):
        gaps = [
            (v - best.results[b]) * goal.sign for b, v in line.results.items() if b in best.results
        ]
        varies = not (best.is_constant and line.is_constant)
        if trusts_race and line.is_complete and line.stop and line.stop["rule"] == "race":
            line.tied = False
        elif line.is_complete and not line.stop and len(gaps) > 1 and varies:
            # On the seeds that both have so far, the other may well be ahead.
            p_values[place] = inference.paired_p(gaps) if inference.mean(gaps) > 0 else 1.0
    best.tied = True
    for place, p_value in inference.holm(p_values, len(others)).items():
        others[place].tied, others[place].p_value = p_value >= inference.LEVEL, p_value


def verdict(lines: list[Line], goal: Goal, blocks: int, unused: list[str]) -> str | None:
    """Word the verdict. Configurations that differ only in `unused` parameters share a line.

    `blocks` counts the seeds, or the repeats, that a configuration is to have.
    """
    if not unused:
        return _verdict(lines, goal, blocks, "all others")
    names = " and ".join(f"'{name}'" for name in unused)
    refusal = f"There is no verdict on {names}, whose values gave exactly the same results."
    rest = _verdict(lines, goal, blocks, "the rest") if len(lines) > 1 else None
    return f"{refusal} Leaving that aside, {rest[0].lower()}{rest[1:]}" if rest else refusal


def _verdict(lines: list[Line], goal: Goal, blocks: int, everyone: str) -> str | None:
    many = blocks_word(goal.average_over)
    one = many.replace("s", "", 1) if goal.average_over else "seed"
    if not any(line.results for line in lines):
        return None
    if blocks == 1:
        luck = ", and the order may be luck" if goal.metric else ""
        return (
            f"One {one} cannot show how much a result varies, so there are no intervals{luck}. "
            f"Add {many} to find out."
        )
    if all(len(line.results) < 2 for line in lines):
        return f"There are no intervals until a configuration has results from two {many}."
    if all(line.is_constant for line in lines):
        return (
            f"There is no verdict: every {one} gave the same result, so nothing shows how much of "
            "a difference is chance."
        )
    others = [line.tied for line in lines[1:]]
    if not lines[0].tied or not others:
        return None
    tied, worse, left_out = map(others.count, (True, False, None))
    if not tied and not worse:
        return "No other configuration has results that can be compared with the best."
    if tied:
        found = f"{_others(tied)} may be just as good. More {many} would tell."
    else:
        beaten = _others(worse) if left_out else everyone
        found = f"The best is ahead of {beaten}, by more than chance explains over these {many}."
    rest = f" {left_out:,} could not be compared, and might be better." * bool(left_out)
    return found + rest


def _others(count: int) -> str:
    return f"{count:,} other configuration{'s' * (count > 1)}"
