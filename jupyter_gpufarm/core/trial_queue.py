"""Keeps a sweep's queued trials in the order in which they are to start."""

import heapq
from collections.abc import Iterator

from ..spec.grid.ranges import MAX_TRIALS
from ..spec.options.launch_options import Options
from ..spec.options.rule_options import FIRST_SEEDS
from .trial import Trial

_GOLDEN = (5**0.5 - 1) / 2  # the fractions of its multiples scatter evenly


class TrialQueue:
    """A heap. A trial that is no longer queued is dropped only when it is reached."""

    def __init__(self, options: Options) -> None:
        # Rules that wait for a configuration's mean need its seeds to run together.
        together = set(options.judging()) - {"race"}
        self._together = 0 if not together else FIRST_SEEDS if options.race else MAX_TRIALS
        # Scatter the order: if each were better than the last, early stopping would stop none.
        self._stride = _GOLDEN if options.early_stop and not options.search else 0
        # Two entries tie only for the same trial, so trials themselves are never ordered.
        self._heap: list[tuple[int, float, int, int, int, Trial]] = []

    def add(self, trial: Trial, lead: int) -> None:
        """Queue a trial. `lead` is the first configuration of its group."""
        wave = 0 if trial.turn < self._together else trial.turn
        order = wave, lead * self._stride % 1, lead, trial.turn, trial.config
        heapq.heappush(self._heap, (*order, trial))

    def first(self) -> Trial | None:
        while self._heap:
            if (trial := self._heap[0][-1]).state == "queued":
                return trial
            heapq.heappop(self._heap)
        return None

    def __iter__(self) -> Iterator[Trial]:
        """Walk through the queued trials in order, without sorting those that are not reached."""
        heap, seen = self._heap, set()
        frontier = [(heap[0], 0)] if self.first() else []
        while frontier:
            entry, place = heapq.heappop(frontier)
            if (trial := entry[-1]).state == "queued" and trial.id not in seen:
                seen.add(trial.id)
                yield trial
            for child in range(2 * place + 1, min(2 * place + 3, len(heap))):
                heapq.heappush(frontier, (heap[child], child))
