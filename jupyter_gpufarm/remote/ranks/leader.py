"""Runs the part of an attempt that is on its first worker, and directs the other workers.

They talk directly, so one rank's death stops the rest even while the server is away.
"""

import asyncio
import dataclasses
import time
import uuid
from pathlib import Path

from ..agent.resources import Resources
from ..agent.workspace import Workspace
from ..job import Job, Outcome, Refusal
from ..wire.protocol import Directions, Ended, Event, Order
from .follower_link import FollowerLink, Gone, Unreachable
from .part import Part
from .rank_group import Failure
from .wiring import Plan

_UNREACHABLE = (
    "Two workers of this trial cannot reach each other. Ask the admin to allow all traffic "
    "between the workers of one cluster, or use a profile whose workers hold a whole trial."
)


class Leader(Part):
    """The part that the server hears from. It gathers the logs and outputs of the followers."""

    def __init__(self, order: Order, workspace: Workspace, resources: Resources) -> None:
        super().__init__(order, workspace, resources)
        self._links = [FollowerLink(resources.worker, at, order["key"]) for at in order["others"]]
        self._following: list[asyncio.Task[None]] = []
        self._plan: Plan | None = None
        self._received: dict[str, Path] = {}
        self._warnings: list[str] = []
        self._over = False

    async def run(self) -> None:
        self._following = [asyncio.create_task(self._follow(each)) for each in self._links]
        try:
            await super().run()
        finally:
            self._over = True
            await asyncio.gather(*self._following)

    async def _start(self, job: Job) -> None:
        while not all(link.ready for link in self._links):
            await asyncio.sleep(0.02)
        nodes = [self._ready(), *(link.ready for link in self._links if link.ready)]
        if len({node["resumed"] for node in nodes}) > 1:
            raise Refusal("Its workers found different checkpoints in `storage`. Retry it.")
        hosts, ports = [node["host"] for node in nodes], [node["ports"] for node in nodes]
        kind, daemons = self.order["launcher"] or "", []
        if kind == "mpi":
            daemons = await self._mpi(job).start_mpirun(list(map(len, ports)))
        self._plan = Plan(kind, uuid.uuid4().hex, hosts, ports, daemons)
        await self._start_ranks(job, self._plan)

    def _others_done(self) -> bool:
        return all(task.done() for task in self._following)

    def _directions(self) -> Directions:
        told: Directions = {"stop": self._over or self.rank_group.stopping}
        return {**told, "plan": dataclasses.asdict(self._plan)} if self._plan else told

    async def _follow(self, link: FollowerLink) -> None:
        try:
            ended = await link.follow(
                self._directions, lambda *event: self._take_event(link, *event)
            )
        except Gone:
            ended = self._ended("lost")
        except Unreachable:
            ended = {**self._ended("failed"), "error": _UNREACHABLE}
        except Exception as error:
            text = f"What another worker of the trial sent could not be kept: {error}."
            ended = {**self._ended("failed"), "error": text}
        self._warnings += ended["warnings"]
        if ended["outcome"] == "failed" and not self.rank_group.stopping:
            # Its ranks' own failures came earlier, and so go before this.
            outcome = Outcome(ended["error"], ended.get("cause"), ended.get("traceback"))
            outcome.frames = ended.get("frames", [])
            self.rank_group.fail(Failure(None, time.monotonic(), outcome))
        elif ended["outcome"] == "lost" or (
            ended["outcome"] != "done" and not self.rank_group.stopping
        ):
            self.stop(ended["outcome"])

    def _take_event(self, link: FollowerLink, event: Event, data: bytes) -> None:
        if self._over:
            return
        if event["type"] == "failure":
            at = time.monotonic() - event["age"]
            self.rank_group.fail(Failure(event["rank"], at, Outcome(**event["outcome"])))
        elif event["type"] == "stream" and event["stream"] == "log":
            self.log.add(link, data)
        elif event["type"] == "stream" and event["stream"] == "gpu":
            with open(self.uploader.tails["gpu"].path, "ab") as file:
                file.write(data)
        elif event["type"] == "output_piece":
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

    def _describe(self, outcome: Outcome) -> Ended:
        ended = super()._describe(outcome)
        return {**ended, "warnings": list(dict.fromkeys(ended["warnings"] + self._warnings))}
