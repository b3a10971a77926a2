"""The part of an attempt on its first worker, which drives the others and speaks for all.

They talk directly, so one rank's death stops the rest even while the server is away.
"""

from __future__ import annotations

import asyncio
import dataclasses
import time
import uuid
from pathlib import Path
from typing import Any

from ..agent.blobs import Blobs
from ..agent.packages import Packages
from ..agent.workspace import Workspace
from ..gpu.devices import Device
from ..job import Job, Outcome, Refusal, Runtime
from ..spawn.launcher import Launcher
from ..wire.outbox import Outbox
from ..wire.protocol import Body
from .first_failure import Failure
from .part import Part
from .partner import Gone, Partner, Unreachable
from .wiring import Plan

_UNREACHABLE = (
    "Two workers of this trial cannot reach each other. Ask the admin to allow all traffic "
    "between the workers of one cluster, or use a profile whose workers hold a whole trial."
)


class Leader(Part):
    def __init__(
        self,
        order: Body,
        place: Workspace,
        runtime: Runtime,
        gpus: list[Device],
        outbox: Outbox,
        worker: Any,
    ) -> None:
        super().__init__(order, place, runtime, gpus, outbox, worker.ip)
        self._partners = [Partner(worker, address, order["key"]) for address in order["others"]]
        self._following: list[asyncio.Task[None]] = []
        self._plan: Plan | None = None
        self._received: dict[str, Path] = {}
        self._warnings: list[str] = []
        self._over = False

    async def run(self, launcher: Launcher, blobs: Blobs, packages: Packages) -> None:
        self._following = [asyncio.create_task(self._follow(each)) for each in self._partners]
        try:
            await super().run(launcher, blobs, packages)
        finally:
            self._over = True
            await asyncio.gather(*self._following)

    async def _start(self, launcher: Launcher, job: Job) -> None:
        while not all(partner.introduction for partner in self._partners):
            await asyncio.sleep(0.02)
        nodes = [self._introduction(), *(partner.introduction or {} for partner in self._partners)]
        if len({node["resumed"] for node in nodes}) > 1:
            raise Refusal("Its workers found different checkpoints in `storage`. Retry it.")
        hosts, ports = ([node[name] for node in nodes] for name in ("host", "ports"))
        kind, daemons = self.order["launcher"], []
        if kind == "mpi":
            daemons = await self._mpi(launcher, job).daemons(list(map(len, ports)))
        self._plan = Plan(kind, uuid.uuid4().hex, hosts, ports, daemons)
        await self._start_ranks(launcher, job, self._plan)

    def _others_done(self) -> bool:
        return all(task.done() for task in self._following)

    def _told(self) -> Body:
        plan = {"plan": dataclasses.asdict(self._plan)} if self._plan else {}
        return {**plan, "stop": self._over or self.rank_group.stopping}

    async def _follow(self, partner: Partner) -> None:
        try:
            ended = await partner.follow(self._told, lambda *event: self._hear(partner, *event))
        except Gone:
            ended = {"outcome": "lost", "warnings": []}
        except Unreachable:
            ended = {"outcome": "failed", "error": _UNREACHABLE, "warnings": []}
        except Exception as error:
            text = f"What another worker of the trial sent could not be kept: {error}."
            ended = {"outcome": "failed", "error": text, "warnings": []}
        self._warnings += ended["warnings"]
        if ended["outcome"] == "failed" and not self.rank_group.stopping:
            # Its ranks' own failures came earlier, and so go before this.
            outcome = Outcome(ended["error"], ended.get("cause"), ended.get("traceback"))
            self.rank_group.fail(Failure(None, time.monotonic(), outcome))
        elif ended["outcome"] == "lost" or (
            ended["outcome"] != "done" and not self.rank_group.stopping
        ):
            self.stop(ended["outcome"])

    def _hear(self, partner: Partner, event: Body, data: bytes) -> None:
        if self._over:
            return
        match event["type"], event.get("stream"):
            case "failure", _:
                at = time.monotonic() - event["age"]
                self.rank_group.fail(Failure(event["rank"], at, Outcome(**event["outcome"])))
            case "stream", "log":
                self.log.add(partner, data)
            case "stream", "gpu":
                with open(self.uploader.tails["gpu"].path, "ab") as file:
                    file.write(data)
            case "output_piece", _:
                spare = self._folder.root / f"received-{len(self._received)}"
                with open(self._received.setdefault(event["name"], spare), "ab") as file:
                    file.write(data)

    def _outputs(self) -> tuple[dict[str, Path], list[str]]:
        found, skipped = super()._outputs()
        others = self._outputs_of_other_ranks() | self._received
        # Code may itself write to a folder named rank-1.
        clash = {name.split("/")[0] for name in found} & {name.split("/")[0] for name in others}
        prefix = "from-other-ranks/" * bool(clash)
        return found | {prefix + name: path for name, path in others.items()}, skipped

    def _describe(self, outcome: Outcome) -> Body:
        ended = super()._describe(outcome)
        return {**ended, "warnings": list(dict.fromkeys(ended["warnings"] + self._warnings))}
