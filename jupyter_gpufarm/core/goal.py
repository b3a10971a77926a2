"""What makes one result better than another."""

from dataclasses import dataclass, field
from typing import Literal, Self

from ..spec.options.launch_options import Options


@dataclass(frozen=True)
class Goal:
    """The metric that ranks, its direction, the point of its curve that counts, and the repeats."""

    metric: str | None = None  # with None there is no goal, and so no best
    maximize: bool = False
    rank_by: Literal["last", "best"] = "last"
    average_over: tuple[str, ...] = ()
    # To rank by another metric for a moment, the goal that has picked each trial's best epoch.
    picks_by: "Goal | None" = field(default=None, compare=False)

    @classmethod
    def of(cls, options: Options) -> Self:
        over = tuple(options.average_over)
        return cls(options.metric, bool(options.maximize), options.rank_by, over)

    @property
    def direction(self) -> Literal["maximize", "minimize"] | None:
        return None if self.metric is None else "maximize" if self.maximize else "minimize"

    @property
    def sign(self) -> int:
        """The metric times this is a loss: less is better."""
        return -1 if self.maximize else 1

    @property
    def peak(self) -> str | None:
        """Name the point of a curve that counts, such as "min loss". None if it is the last."""
        if self.picks_by is not None:
            return self.picks_by.peak
        if self.rank_by == "last" or self.metric is None:
            return None
        return f"{'max' if self.maximize else 'min'} {self.metric}"
