"""Makes the ranks of a trial on one worker start and end as one process does."""

import asyncio
import dataclasses
import math
import signal
import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from ..agent.attempt import GRACE
from ..job import Outcome, Refusal
from ..spawn.process_tree import Process
from ..spawn.trial_process import TrialProcess
from ..trial import causes
from .joint_log import JointLog

_TICK = 0.05
_SETTLE = 1.0  # after one failure, for the rank that caused it to finish saying so
_SETTLE_UNEXPLAINED = 5.0  # the same, when only ranks that miss another have failed so far


class Failure(NamedTuple):
    """How and when one rank failed."""

    rank: int | None  # None if it came before the ranks started
    at: float  # by this worker's monotonic clock
    outcome: Outcome

    @property
    def misses_another(self) -> bool:
        return causes.misses_another_rank(self.outcome.error or "")


def first_cause(failures: list[Failure]) -> Outcome:
    """Pick the earliest failure that is not just a lost connection. The culprit may die last."""
    first = min(failures, key=lambda f: (f.misses_another, f.at))
    outcome = first.outcome
    where = "" if first.rank is None else f"Rank {first.rank}: "
    cause = outcome.cause or outcome.error  # the same failure on another rank is the same cause
    return dataclasses.replace(outcome, error=f"{where}{outcome.error}", cause=cause)


class RankGroup:
    """Ends all ranks when one fails, and calls `on_failure` for each failure as it happens."""

    def __init__(self, log: JointLog, on_failure: Callable[[Failure], None]) -> None:
        self.helpers: list[TrialProcess] = []  # they serve the ranks, and are killed after them
        self.ended: asyncio.Task[Outcome]
        self.stopping = False
        self._log, self._on_failure = log, on_failure
        self._ranks: dict[int, TrialProcess] = {}
        self._failures: list[Failure] = []
        self._stop_at = math.inf

    def begin(self, start: Coroutine[Any, Any, None], others_done: Callable[[], bool]) -> None:
        """Run `start`, which adds the ranks. It may wait for other workers, or raise a Refusal."""
        self.ended = asyncio.create_task(self._run(asyncio.create_task(start), others_done))

    def add(
        self, rank: int, process: TrialProcess, explain: Callable[[Outcome], Outcome] | None = None
    ) -> None:
        """Watch a rank. If it fails, `explain` may put that in better words."""

        def check(ended: asyncio.Task[Outcome]) -> None:
            if (outcome := ended.result()).error is not None and not self.stopping:
                self.fail(Failure(rank, time.monotonic(), explain(outcome) if explain else outcome))

        self._ranks[rank] = process
        process.ended.add_done_callback(check)
        if self.stopping:  # it was starting just then
            process.terminate(0)

    def fail(self, failure: Failure) -> None:
        self._failures.append(failure)
        settle = _SETTLE_UNEXPLAINED if failure.misses_another else _SETTLE
        self._stop_at = min(self._stop_at, time.monotonic() + settle)
        self._on_failure(failure)

    def terminate(self, grace: float) -> None:
        self.stopping = True
        for process in self._ranks.values():
            process.terminate(grace)

    def pids(self, among: list[Process] | None = None) -> list[int]:
        return [pid for process in list(self._ranks.values()) for pid in process.pids(among)]

    async def wait(self) -> Outcome:
        return await asyncio.shield(self.ended)

    async def _run(self, start: asyncio.Task[None], others_done: Callable[[], bool]) -> Outcome:
        began = time.monotonic()
        start.add_done_callback(self._started)
        try:
            while True:
                await asyncio.sleep(_TICK)
                self._log.gather()
                if time.monotonic() >= self._stop_at:
                    self.terminate(GRACE)
                if self.stopping:
                    start.cancel()
                if start.done() and all(p.ended.done() for p in self._ranks.values()):  # noqa: SIM102
                    if others_done():
                        break
        finally:
            start.cancel()
            processes = [*self._ranks.values(), *self.helpers]
            for process in processes:
                process.terminate(0)
            await asyncio.gather(*(process.wait() for process in processes))
        self._log.gather(final=True)
        return dataclasses.replace(self._outcome(), duration=time.monotonic() - began)

    def _started(self, start: asyncio.Task[None]) -> None:
        if not start.cancelled() and (error := start.exception()):
            text = str(error) if isinstance(error, Refusal) else f"No rank could start: {error!r}."
            self.fail(Failure(None, time.monotonic(), Outcome(error=text)))

    def _outcome(self) -> Outcome:
        outcomes = [process.ended.result() for process in self._ranks.values()]
        if not self._failures and not self.stopping:
            return outcomes[0]
        outcome = first_cause(self._failures) if self._failures else Outcome("It was stopped.")
        # A rank that was killed may have left half a checkpoint.
        killed = any(each.signal for each in outcomes)
        return dataclasses.replace(
            outcome, signal=outcome.signal or (signal.SIGKILL * killed or None)
        )
