"""Records the clusters that this home has started, and makes sure that each of them stops."""

import asyncio
import logging
import re

from pydantic import BaseModel

from ...backends.base import BackendError, Handle
from ...backends.choice import backend_for
from ...errors import GpuFarmError
from ...spec.profile import Profile
from ...store.home import Home
from ...store.lease import Lease, LeaseLost

log = logging.getLogger(__name__)


class Cluster(BaseModel):
    """What a later server needs to find a cluster again."""

    profile: Profile
    handle: Handle
    stopping: bool = False

    @property
    def id(self) -> str:
        return str(self.handle["id"])


class Clusters:
    """Owns the records, and the tasks that stop clusters. Controllers call it."""

    def __init__(self, home: Home, lease: Lease) -> None:
        self.stopping: dict[str, Cluster] = {}
        self.trouble: dict[str, str] = {}  # why one has not stopped yet
        self._home, self._lease = home, lease
        self._tasks: set[asyncio.Task[None]] = set()

    def recorded(self) -> list[Cluster]:
        clusters = []
        for path in self._home.clusters():
            try:
                clusters.append(Cluster.model_validate_json(path.read_bytes()))
            except (OSError, ValueError) as error:
                log.error(
                    "%s is damaged, so its cluster is left to stop by itself: %r", path, error
                )
        return clusters

    def record(self, cluster: Cluster) -> None:
        self._lease.check()
        self._home.record_cluster(_file_name(cluster), cluster.model_dump())

    def stop(self, cluster: Cluster) -> None:
        """Stop it, however many tries that takes. A later server goes on trying."""
        self.stopping[cluster.id] = cluster
        try:
            self.record(cluster.model_copy(update={"stopping": True}))
        except OSError as error:  # a full disk is no reason to keep GPUs
            log.warning("Cannot record that %s is stopping: %s", cluster.id, error)
        task = asyncio.create_task(self._stop(cluster))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self, timeout: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=timeout)
        for task in self._tasks:
            task.cancel()

    async def _stop(self, cluster: Cluster) -> None:
        delay = 0.5
        while True:
            try:
                backend = backend_for(cluster.profile)
                try:
                    await backend.stop(cluster.handle)
                finally:
                    await backend.close()
                self._lease.check()
                self._home.forget_cluster(_file_name(cluster))
                break
            except LeaseLost:
                break
            except (BackendError, GpuFarmError, OSError) as error:
                self.trouble[cluster.id] = str(error)
                await asyncio.sleep(delay := min(delay * 2, 15))
        del self.stopping[cluster.id]
        self.trouble.pop(cluster.id, None)


def _file_name(cluster: Cluster) -> str:
    return re.sub(r"[^\w-]", "-", cluster.id)
