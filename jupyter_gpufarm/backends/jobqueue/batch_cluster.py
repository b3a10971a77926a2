"""The process of a batch cluster: a scheduler that submits its own workers.

It runs on the login node, in the cluster's folder, and outlives the server that started it.
"""

import asyncio
import contextlib
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

import dask.config
from distributed import Scheduler
from distributed.diagnostics.plugin import SchedulerPlugin

from ...remote.wire import protocol
from ...spec.profile import Profile
from ..base import BackendError
from ..dask_process import create_keys, event_on, first_of, publish_address, security
from .batch_commands import Commands
from .cluster_folder import ClusterFolder
from .job_pool import JobPool
from .job_request import Request
from .job_script import job_for

_TICK = 0.1
_HEARTBEAT = 2.0
_RELAY_TIMEOUT = 600.0  # how long to wait for a server's relay, which stops it from then on
_CANCEL_TRIES = 60
_SETTINGS = {
    "distributed.diagnostics.nvml": False,
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.idle-timeout": None,
    "distributed.worker.profile.enabled": False,
}


class _JobPoolPlugin(SchedulerPlugin):
    """Tells the job pool which workers come and go. The relay finds the pool here, by `name`."""

    name = "gpufarm-jobs"

    def __init__(self, job_pool: JobPool) -> None:
        self.job_pool = job_pool
        self._names: dict[str, str] = {}
        self._pings: dict[str, asyncio.Task[None]] = {}

    def add_worker(self, scheduler: Any, worker: str) -> None:
        name = self._names[worker] = str(scheduler.workers[worker].name)
        if self.job_pool.connect(name):
            self._pings[worker] = asyncio.create_task(self._ping(scheduler, worker))
        else:
            scheduler.close_worker(worker)

    def remove_worker(self, scheduler: Any, worker: str, **kwargs: Any) -> None:
        if ping := self._pings.pop(worker, None):
            ping.cancel()
        self.job_pool.lose(self._names.pop(worker, ""))

    async def _ping(self, scheduler: Any, worker: str) -> None:
        """Call the worker until it answers: a firewall may let calls pass in one direction only."""
        while True:
            with contextlib.suppress(OSError):
                await scheduler.rpc(worker).identity()
                return self.job_pool.reach(self._names[worker])
            await asyncio.sleep(1)


async def serve(folder: ClusterFolder) -> None:
    request = Request(Profile.model_validate_json(folder.profile.read_bytes()))
    commands = Commands(request.profile.backend, folder.id, dict(os.environ))
    ended = event_on(signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    create_keys(folder.path)
    where: dict[str, Any] = {"port": 0, **request.scheduler}
    if "host" not in where:
        where.setdefault("interface", request.options["interface"])
    where |= {"dashboard": False, "dashboard_address": "127.0.0.1:0", "protocol": "tls"}
    async with Scheduler(security=security(folder.path), **where) as scheduler:
        address = scheduler.contact_address or scheduler.address
        job_pool = JobPool(
            request.title, folder, commands, lambda n: job_for(request, folder, address, n)
        )
        scheduler.add_plugin(_JobPoolPlugin(job_pool))
        publish_address(folder.path, scheduler.address)
        work = asyncio.create_task(_keep_jobs(job_pool, ended))
        try:
            await first_of(work, ended.wait(), scheduler.finished(), _watch(folder, scheduler))
            ended.set()
            await work  # a submission that is under way must end before the jobs are listed
        finally:
            await _cancel_all(commands, folder)


async def _keep_jobs(job_pool: JobPool, ended: asyncio.Event) -> None:
    while not ended.is_set():
        await job_pool.reconcile()
        await asyncio.sleep(_TICK)


async def _watch(folder: ClusterFolder, scheduler: Any) -> None:
    """Return when told to stop, or if no server ever came."""
    began = touched = time.monotonic()
    while protocol.HANDLER in scheduler.handlers or time.monotonic() - began < _RELAY_TIMEOUT:
        with contextlib.suppress(OSError):  # a shared disk may be away for a while
            if await asyncio.to_thread(folder.stop.exists):
                return
            if time.monotonic() - touched > _HEARTBEAT:
                touched = time.monotonic()
                await asyncio.to_thread(os.utime, folder.address)
        await asyncio.sleep(0.5)


async def _cancel_all(commands: Commands, folder: ClusterFolder) -> None:
    with contextlib.suppress(OSError):
        folder.retire()
    for _ in range(_CANCEL_TRIES):
        with contextlib.suppress(BackendError, OSError):
            return await commands.cancel_all(folder.recorded())
        await asyncio.sleep(1)


if __name__ == "__main__":
    with dask.config.set(_SETTINGS):
        asyncio.run(serve(ClusterFolder(Path(sys.argv[1]))))
