"""The protocol of a stopping rule. The engine calls the rules, and journals what they yield."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from ..messages import Curve
from ..records import Record
from ..scheduling.pool import Pool
from ..sweep import Sweep
from ..trial import Trial


class Reading(NamedTuple):
    """A request for one attempt's curve."""

    trial: str
    attempt: int
    is_whole: bool = False
    even_if_unchanged: bool = False


class Rule(Protocol):
    """Stops configurations or pauses a sweep. Inherit from it, and override what you need.

    Each record is applied to the sweep before the rule yields the next. A rule object serves all
    sweeps and keeps no state: what must outlast a restart goes into a record.
    """

    title: str = "a stopping rule"  # as in "... needs the server"
    reads_curves: bool = False  # whether the farm must read the reports of running trials
    reads_clock: bool = False  # whether `review` must also be called as time passes

    def is_on(self, sweep: Sweep) -> bool: ...

    def is_certain(self, sweep: Sweep, trial: Trial) -> bool:
        """Say whether a trial would run to its end whatever the results. Only those are lent."""
        return False

    def after_attempt(self, sweep: Sweep, trial: Trial) -> Iterable[Record]:
        """React to the end of an attempt. Its trial may be queued again."""
        return ()

    def curves_wanted(self, sweep: Sweep) -> list[Reading]:
        """Choose the curves for `after_curves`. By default, those of the running trials."""
        return [Reading(trial.id, trial.attempt) for trial in sweep.running.values()]

    def after_curves(self, sweep: Sweep, curves: Sequence[Curve]) -> Iterable[Record]:
        """React to reports of the ranking metric. It gets the curves that any rule wanted."""
        return ()

    def after_sample(self, sweep: Sweep) -> Iterable[Record]:
        """React to what a worker has measured. The sweep's `gauge` has it."""
        return ()

    def review(self, pool: Pool, sweep: Sweep, now: float) -> Iterable[Record]:
        """Look at the sweep before each start of a trial."""
        return ()
