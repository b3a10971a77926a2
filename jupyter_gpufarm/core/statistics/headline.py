"""Sums up a verdict in a few words. No winner is called while something could unseat it."""

from ...spec.api.views import Headline
from ..goal import Goal
from ..sweep import Sweep
from .lines import Line


def has_trials_left(sweep: Sweep) -> bool:
    undrawn = sweep.undrawn_trials if sweep.intent != "cancelled" else 0
    return bool(sweep.counts["queued"] or sweep.counts["running"] or undrawn)


def headline(
    lines: list[Line], goal: Goal, *, is_early: bool, is_mixed: bool, has_twin: bool = False
) -> Headline | None:
    """Word it for `lines`, which are ranked and compared. With no result there is none.

    Args:
        is_early: trials have yet to end.
        is_mixed: the results come from several versions of a sweep's code.
        has_twin: a configuration that is not in `lines` gave exactly the results of the best.
    """
    if not lines or not lines[0].results:
        return None
    if is_early:
        return Headline(text="Too early to tell")
    best, *rivals = lines
    seeds_count = not goal.average_over  # more seeds can't make up for few repeats
    if any(line.tied for line in rivals):
        return Headline(text="Too close to call", trust="close", wants_seeds=seeds_count)
    if has_twin:
        return Headline(text="Several give the same result", trust="close")
    if not any(line.results or line.stop for line in rivals):
        return Headline(text="Nothing to compare it with")
    untested = [line for line in rivals if line.tied is None]
    if not best.tied or any(line.results and not line.stop for line in untested):
        has_one = any(len(line.results) == 1 and not line.stop for line in lines)
        return Headline(text="Not enough evidence", wants_seeds=seeds_count and has_one)
    if untested:
        return Headline(text="The best of those that finished")
    if is_mixed:
        return Headline(text="Ahead, but the code changed")
    return Headline(text="A clear winner", trust="clear")
