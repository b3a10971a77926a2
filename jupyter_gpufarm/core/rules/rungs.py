"""What early stopping knows of the curves: their values at each check, and who was judged."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from typing import Any

from ...spec.options.early_stop import FACTOR
from ..trial import Record, Trial


class Rungs:
    """A check is a count of reports. Values are losses, and infinite where they are no number."""

    def __init__(self, option: bool | dict[str, Any]) -> None:
        given = option if isinstance(option, dict) else {}
        self.factor: float = given.get("factor", FACTOR)
        self.after: int | list[int] | None = given.get("after")  # None until a curve has ended
        self.marks: defaultdict[str, dict[int, float]] = defaultdict(dict)  # by trial and check
        self.last: dict[str, float] = {}  # where the curves of done trials end
        self.unread: set[str] = set()  # the done trials whose curve has not been seen whole
        self.longest = 0  # of the whole curves
        # By check and configuration: the sums of its first seed, its first two, and so on.
        self.judged: defaultdict[int, dict[int, list[float]]] = defaultdict(dict)

    def checks(self, reports: int) -> list[int]:
        """Those that a curve of this length has come to."""
        if not isinstance(self.after, int):
            return [check for check in self.after or () if check <= reports]
        found, check = [], self.after
        while check <= reports:
            found.append(check)
            check = max(check + 1, int(check * self.factor))
        return found

    def value(self, trial: Trial, check: int) -> float | None:
        """None if it has not come so far. A curve that ended sooner stays where it ended."""
        if trial.has_ended and trial.loss is None:
            return math.inf
        return self.marks.get(trial.id, {}).get(check, self.last.get(trial.id))

    def on_curve(self, record: Record) -> None:
        trial = record["trial"]
        self.marks[trial].update((check, _loss(value)) for check, value in record["marks"])
        if "length" in record:
            self.unread.discard(trial)
            self.longest = max(self.longest, record["length"])
            if record["length"]:
                self.last[trial] = _loss(record["last"])

    def on_judged(self, record: Record) -> None:
        sums = list(itertools.accumulate(map(_loss, record["losses"])))
        self.judged[record["check"]][record["config"]] = sums


def _loss(stored: float | None) -> float:
    return math.inf if stored is None else stored
