"""Runs the part of an attempt that is on a worker other than its first."""

import asyncio
import contextlib
import dataclasses
import time
from pathlib import Path

from ..agent.attempt import GRACE
from ..agent.resources import Resources
from ..agent.uploader import WINDOW
from ..agent.workspace import Workspace
from ..job import Job, Outcome
from ..wire.outbox import Outbox
from ..wire.protocol import Batch, Directions, Order, RemoteError
from .part import Part
from .rank_group import Failure
from .wiring import Plan

SILENCE = 60.0  # after which each side takes the other for dead
_POLL = 0.2


class Follower(Part):
    """A part with its own outbox, which the `Leader` reads. The server never hears from it."""

    def __init__(self, order: Order, workspace: Workspace, resources: Resources) -> None:
        self._outbox = Outbox(2 * WINDOW)
        own = dataclasses.replace(resources, outbox=self._outbox)
        super().__init__({**order, "timeout": None}, workspace, own)
        self._told: Directions = {"plan": {}, "stop": False, "bye": False}
        self._heard = time.monotonic()
        self._abandoned = False

    async def answer(self, told: Directions, after: int) -> Batch:
        """Follow the leader's directions, which each call repeats, and return new events."""
        if self._abandoned:
            raise RemoteError("This worker has given up its part, and dropped its events.")
        self._told.update(told)
        self._heard = time.monotonic()
        if self._told["stop"] and self.process is None:
            self.stop("cancelled")
        elif self._told["stop"]:
            self.rank_group.terminate(GRACE)
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(self._outbox.take(after, after), _POLL)
        return {"events": [], "more": False}

    def abandon(self) -> None:
        self._abandoned = True
        super().abandon()

    async def run(self) -> None:
        working = asyncio.create_task(super().run())
        while not (working.done() and (self._told["bye"] or self._abandoned)):
            await asyncio.sleep(0.05)
            if time.monotonic() - self._heard > SILENCE:
                self.abandon()
            if self._abandoned:
                self._outbox.drop(self._outbox.newest)  # nobody will come for them

    async def _was_done_before(self) -> bool:
        return False

    async def _start(self, job: Job) -> None:
        await self.uploader.send(self._ready())
        while not self._told["plan"]:
            await asyncio.sleep(0.02)
        await self._start_ranks(job, Plan(**self._told["plan"]))

    def _failed(self, failure: Failure) -> None:
        outcome = dataclasses.asdict(failure.outcome)
        self._outbox.put({"type": "failure", "rank": failure.rank, "outcome": outcome})

    async def _save_checkpoint(self) -> None:
        self.uploader.warnings = [
            "Ranks on a trial's other workers wrote to checkpoint_dir, and that is not saved. "
            "Let rank 0 write the whole checkpoint."
        ]

    async def _report(self, outcome: Outcome) -> None:
        self.uploader.url = None  # the first worker stores everything
        await super()._report(outcome)

    def _outputs(self) -> tuple[dict[str, Path], list[str]]:
        found, skipped = super()._outputs()
        first = f"rank-{self.order['first_rank']}"
        own = {f"{first}/{name}": path for name, path in found.items()}
        return own | self._outputs_of_other_ranks(), skipped
