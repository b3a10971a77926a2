"""One worker's part of an attempt, as far as it is the same on the first worker and the others."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from ..agent.attempt import Attempt
from ..agent.workspace import Workspace, walk
from ..gpu.devices import Device
from ..job import AttemptFolder, Job, Runtime
from ..spawn.launcher import Launcher
from ..wire.outbox import Outbox
from ..wire.protocol import Body
from . import mpi, wiring
from .first_failure import Failure
from .joint_log import JointLog
from .rank_group import RankGroup
from .wiring import Plan


class Part(Attempt):
    """Its first rank has the attempt's folder. The others share `work` and `checkpoint` with it."""

    def __init__(
        self,
        order: Body,
        place: Workspace,
        runtime: Runtime,
        gpus: list[Device],
        outbox: Outbox,
        ip: str,
    ) -> None:
        super().__init__(order, place, runtime, gpus, outbox)
        self.uploader.tails["log"].path = log = place.folder.root / "ranks.log"
        secrets = [order["env"][name] for name in order["secrets"]]
        self.log = JointLog(log, secrets)
        self.rank_group = RankGroup(self.log, self._failed)
        self._ip = ip

    def _failed(self, failure: Failure) -> None:
        pass

    def _start(self, launcher: Launcher, job: Job) -> Coroutine[Any, Any, None]:
        raise NotImplementedError

    def _others_done(self) -> bool:
        return True

    async def _launch(self, launcher: Launcher, job: Job) -> RankGroup:
        self.rank_group.begin(self._start(launcher, job), self._others_done)
        return self.rank_group

    def _introduction(self) -> Body:
        resumed = self.uploader.tails["resumed"].path
        return {
            "host": self._ip,
            "ports": wiring.free_ports(self._ip, len(self.order["devices"])),
            "resumed": resumed.read_text() if resumed.exists() else None,
        }

    async def _start_ranks(self, launcher: Launcher, job: Job, plan: Plan) -> None:
        node = self.order["node"]
        ranks = plan.ranks(node)
        granted = {}
        if plan.launcher == "mpi":
            granted = await self._mpi(launcher, job).seats(plan.daemons[node], ranks)
        taken = {*os.environ, *self.order["env"]}
        unset = {k: v for k, v in wiring.defaults(self._ip).items() if k not in taken}
        for local, rank in enumerate(ranks):
            folder = self._folder_for(rank) if local else self._folder
            own = dataclasses.replace(
                job,
                folder=str(folder.root),
                rank=rank,
                world_size=plan.world_size,
                wiring=unset | wiring.variables(plan, node, rank) | granted.get(rank, {}),
                # TensorFlow takes every GPU that it sees; the others pick theirs by local rank.
                devices=job.devices[local:][:1] if plan.launcher == "tensorflow" else job.devices,
            )
            self.log.follow(rank, folder.log, plan.world_size)
            self.rank_group.add(rank, await launcher.start(self.runtime, own))

    def _mpi(self, launcher: Launcher, job: Job) -> mpi.Site:
        return mpi.Site(launcher, self.runtime, job, self.rank_group, wiring.is_loopback(self._ip))

    def _folder_for(self, rank: int) -> AttemptFolder:
        folder = AttemptFolder(self._folder.root / f"rank-{rank}")
        folder.outputs.mkdir(parents=True)
        folder.above.symlink_to(self._folder.above)
        folder.checkpoint.symlink_to(self._folder.checkpoint)
        return folder

    def _outputs_of_other_ranks(self) -> dict[str, Path]:
        return {
            f"{folder.parent.name}/{name}": folder / name
            for folder in self._folder.root.glob("rank-*/outputs")
            for name, _ in walk(folder)
            if self._workspace.can_keep(name, folder / name)
        }
