"""The part of an attempt on a worker other than its first. It answers to that one alone."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import time
from pathlib import Path

from ..agent.attempt import GRACE
from ..agent.blobs import Blobs
from ..agent.packages import Packages
from ..agent.uploader import WINDOW
from ..agent.workspace import Workspace
from ..gpu.devices import Device
from ..job import Job, Outcome, Runtime
from ..spawn.launcher import Launcher
from ..wire.outbox import Outbox
from ..wire.protocol import Body, Message, RemoteError
from .first_failure import Failure
from .part import Part
from .wiring import Plan

SILENCE = 60.0  # after which each side takes the other for dead
_POLL = 0.2


class Follower(Part):
    def __init__(
        self, order: Body, place: Workspace, runtime: Runtime, gpus: list[Device], ip: str
    ):
        self._outbox = Outbox(2 * WINDOW)
        super().__init__({**order, "timeout": None}, place, runtime, gpus, self._outbox, ip)
        self._told: Body = {}
        self._heard = time.monotonic()
        self._abandoned = False

    async def answer(self, body: Body) -> Message:
        """Each call repeats all that the first worker has to say, and collects events."""
        if self._abandoned:
            raise RemoteError("This worker has given up its part, and dropped its events.")
        self._told, self._heard = body["told"], time.monotonic()
        if self._told.get("stop") and self.process is None:
            self.stop("cancelled")
        elif self._told.get("stop"):
            self.rank_group.terminate(GRACE)
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(self._outbox.take(body["after"], body["after"]), _POLL)
        return Message({"events": []})

    def abandon(self) -> None:
        self._abandoned = True
        super().abandon()

    async def run(self, launcher: Launcher, blobs: Blobs, packages: Packages) -> None:
        working = asyncio.create_task(super().run(launcher, blobs, packages))
        while not (working.done() and (self._told.get("bye") or self._abandoned)):
            await asyncio.sleep(0.05)
            if time.monotonic() - self._heard > SILENCE:
                self.abandon()
            if self._abandoned:
                self._outbox.drop(self._outbox.newest)  # nobody will come for them

    async def _was_done_before(self) -> bool:
        return False

    async def _start(self, launcher: Launcher, job: Job) -> None:
        await self.uploader.send({"type": "ready", **self._introduction()})
        while "plan" not in self._told:
            await asyncio.sleep(0.02)
        await self._start_ranks(launcher, job, Plan(**self._told["plan"]))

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
