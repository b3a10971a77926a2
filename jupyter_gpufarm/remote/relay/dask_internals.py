"""Confines the relay's use of the private parts of Dask and Dask Gateway to one file."""

import asyncio
import contextlib
import time
from typing import Any

from distributed.scheduler import Transition

from ..wire.protocol import JobQueue

_CLOSE_AFTER = 5.0
_RESTART = 20.0


class DaskInternals:
    """Resizes and stops the cluster from inside its scheduler."""

    def __init__(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._transitions = self._reported = 0

    @property
    def _gateway(self) -> Any:
        return self._scheduler.services.get("gateway")

    @property
    def _job_pool(self) -> Any:
        """The `JobPool`, if this scheduler submits batch jobs."""
        return getattr(self._scheduler.plugins.get("gpufarm-jobs"), "job_pool", None)

    @property
    def requested(self) -> int | None:
        """How many workers are asked for, or None on a cluster of a fixed size."""
        source = self._gateway or self._job_pool
        return None if source is None else int(source.count)

    @property
    def queue(self) -> JobQueue | None:
        """How the batch jobs are doing."""
        return None if self._job_pool is None else self._job_pool.report()

    def keep_jobs(self, count: int, dismissed: list[str]) -> None:
        """Lower the count and release jobs at once, or the pool would replace or cancel some."""
        if self._job_pool is not None:
            self._job_pool.count = count
            for address in dismissed:
                self._job_pool.release(str(self._scheduler.workers[address].name))

    def show_activity(self) -> None:
        """Hold off idle timeouts. They look only for tasks, and trials are not tasks."""
        entry = Transition("gpufarm", "released", "released", {}, "gpufarm", time.time())
        self._scheduler.transition_log.append(entry)
        self._scheduler.transition_counter += 1
        self._transitions += 1

    def ran_tasks(self) -> bool:
        """Whether the user's own Dask client has had work done since this was last asked."""
        before, self._transitions = self._transitions, self._scheduler.transition_counter
        workers = self._scheduler.workers.values()
        return before != self._transitions or any(worker.processing for worker in workers)

    async def report_count(self) -> None:
        """Make sure that the gateway hears of the newest count.

        Its service misses a change that comes during a report, and on Kubernetes next reports in
        an hour. Meanwhile each worker that is let go would be replaced, or none would come.
        """
        service = self._gateway
        if service is not None and service.count != self._reported:
            rest = service.waiter.task
            if rest is not None and not rest.done():
                self._reported = service.count
                await service.waiter.interrupt()

    def set_count(self, count: int) -> None:
        """Change the number of workers that a gateway keeps. `report_count` tells it."""
        if self._gateway is not None:
            self._gateway.count = count

    async def kill_worker(self, address: str) -> None:
        """Get rid of a worker that answers nothing. Its backend then starts another."""
        worker = self._scheduler.workers.get(address)
        if worker is not None and worker.nanny:
            # Its nanny can kill it at once. Dropping it from the scheduler may leave it running.
            with contextlib.suppress(Exception):
                await self._scheduler.restart_workers(
                    [address], timeout=_RESTART, wait_for_workers=False, stimulus_id="gpufarm"
                )
        if address in self._scheduler.workers:
            await self._scheduler.remove_worker(address, stimulus_id="gpufarm")

    async def close_workers(self, addresses: list[str]) -> None:
        if self._gateway is not None:
            # Left alone, a Kubernetes gateway would look at this again in an hour.
            await self._gateway.waiter.interrupt()
            await asyncio.sleep(_CLOSE_AFTER)
        for address in addresses:
            if address in self._scheduler.workers:
                self._scheduler.close_worker(address)

    async def stop_cluster(self) -> None:
        if self._gateway is not None:
            await self._gateway.gateway.shutdown()
        else:
            self.keep_jobs(0, [])
            await self._scheduler.close()
