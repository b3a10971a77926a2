"""Starts the cluster of one pool when there is work, stays connected to it, and stops it after."""

import asyncio
import contextlib
import logging
import time

from ...backends.base import BackendError, ClusterGone
from ...backends.choice import backend_for
from ...core import messages as m
from ...core.scheduling import pool_events, scaling
from ...errors import InvalidSweep
from ...remote.wire.protocol import RemoteError
from ...store.lease import LeaseLost
from ..sweeps.open_sweeps import OpenSweeps
from .cluster_records import Cluster, Clusters
from .device_status import DeviceStatus
from .recovery import end_orphaned_attempts
from .session import Session

log = logging.getLogger(__name__)
_FAILED_STARTS = 3
_LEAVING = 5.0
FORGOTTEN = "It was interrupted over a day ago. Resume it to run the rest."
_CONNECT_TIME = 20.0  # about what a failed try and the pause after it take
_LONGEST_SILENCE = 3600.0  # caps start_timeout, which is days long where workers wait in a queue


class Controller:
    """Owns a pool's cluster and its session. The runner calls `tend`; the engine decides."""

    def __init__(self, key: str, sweeps: OpenSweeps, clusters: Clusters) -> None:
        self.key = key
        self.pool = sweeps.engine.pools[key]
        self.cluster: Cluster | None = None
        self.devices = DeviceStatus(self.pool.profile)
        self.session: Session | None = None
        self.trouble: str | None = None  # why there is no connection
        self.was_connected = False
        self.is_resizing = False
        self._sweeps, self._clusters = sweeps, clusters
        self._backend = backend_for(self.pool.profile)
        self._connection: asyncio.Task[None] | None = None
        self._submitting = asyncio.Lock()
        self._retry_at = 0.0
        self._heard_at = time.monotonic()
        self._failed_starts = 0
        self._jobs_asked_at = 0.0
        self._unanswered = 0  # tries in a row at a scheduler that the gateway says is running

    @property
    def connected(self) -> bool:
        return self.session is not None and self.session.ready

    @property
    def is_needed(self) -> bool:
        pool = self.pool
        return bool(pool.sweeps or pool.reserved or self.cluster or self._submitting.locked())

    def adopt(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._sweeps.handle(pool_events.ClusterChanged(self.key, cluster.id))
        self._heard_at, self._unanswered = time.monotonic(), 0

    async def start_cluster(self) -> None:
        """Have a cluster for a user who waits, and who is told if the backend fails."""
        try:
            await self._ensure_cluster()
        except BackendError as error:
            raise InvalidSweep(str(error), "profile") from None

    async def tend(self) -> None:
        """Take the next step: reconnect, resize, stop, or place trials."""
        if self.cluster is not None:
            self._sweeps.lease.check()
        if self.connected:
            self._heard_at, self._failed_starts, self._unanswered = time.monotonic(), 0, 0
            self.trouble, self.was_connected = None, True
        try:
            self._review_connection()
            await end_orphaned_attempts(self._sweeps, self.pool)
            await self._ask_about_jobs()
            self._pause_forgotten()
            await self._follow(
                self._sweeps.handle(pool_events.ReviewSize(self.key, self.connected))
            )
            is_wanted = scaling.wanted(self.pool) or self.pool.has_lent
            if time.monotonic() >= self._retry_at and is_wanted:
                await self._ensure_cluster()
                self._connection = self._connection or asyncio.create_task(self._connect())
        except InvalidSweep as error:
            self._pause(str(error))
        except (BackendError, RemoteError, OSError) as error:
            log.info("No connection to cluster %s: %r", self.pool.cluster, error)
            self._disconnect()
            silent = isinstance(error, OSError)
            self._retry_later("The cluster's scheduler does not answer." if silent else str(error))
            self._drop_silent_cluster()
        self.advance()

    def tell(self, event: m.Steer) -> None:
        """Hand the engine an event about a sweep of this pool, and act on what it decides."""
        self._sweeps.handle(event)
        self.advance()

    def advance(self) -> None:
        """Place the trials that can be placed, and commit."""
        if self.session is not None:
            self.session.dispatch()
        self._sweeps.commit()

    def retry_now(self) -> None:
        self._retry_at = 0.0

    def retire(self) -> None:
        """Stop the cluster. Whatever still runs on it is lost."""
        self._disconnect()
        if self.cluster is not None:
            self._clusters.stop(self.cluster)
        self.cluster, self.was_connected = None, False
        self.devices = DeviceStatus(self.pool.profile)
        self._sweeps.handle(pool_events.ClusterChanged(self.key, None))

    async def update_loans(self) -> None:
        """Wait briefly until the relay knows of a command, since the server may stop next."""
        if self.session is not None and self.session.ready:
            with contextlib.suppress(OSError, RemoteError):
                await asyncio.wait_for(self.session.lender.lend(), _LEAVING)

    async def leave(self) -> None:
        """Let the relay go on alone. If this fails, it does so after `orphan_after`."""
        if self.session is not None and self.session.ready:
            with contextlib.suppress(OSError, RemoteError, LeaseLost):
                await asyncio.wait_for(self.session.leave(), _LEAVING)

    async def close(self) -> None:
        self._disconnect()
        await self._backend.close()

    async def _ensure_cluster(self) -> None:
        """Submit a cluster if there is none, and record it. No worker is asked for before that."""
        async with self._submitting:
            if self.cluster is None:
                cluster = Cluster(profile=self.pool.profile, handle=await self._backend.submit())
                try:
                    self._clusters.record(cluster)
                except BaseException:
                    await self._backend.stop(cluster.handle)
                    raise
                self.adopt(cluster)

    async def _connect(self) -> None:
        assert self.cluster is not None
        while (endpoint := await self._backend.locate(self.cluster.handle)) is None:
            await asyncio.sleep(self.pool.profile.traits.poll_seconds)
        self.session = Session(self._sweeps, self.key, self.devices, endpoint)
        await self.session.run()

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.cancel()
        self._connection = self.session = None

    def _review_connection(self) -> None:
        """If the session has ended, tell a lost cluster from a failure that is worth a retry."""
        if self._connection is not None and self._connection.done():
            try:
                self._connection.result()
            except ClusterGone as gone:
                self._failed_starts += not self.was_connected
                self._lose(str(gone))
            except RemoteError as error:
                if self.was_connected:
                    raise
                self._failed_starts += 1
                self._lose(str(error))
            except OSError:
                self._unanswered += self._sweeps.trouble is None
                raise
            finally:
                self._disconnect()

    def _drop_silent_cluster(self) -> None:
        """Give up on a cluster, but only after tries have failed: results may be waiting there."""
        silent = time.monotonic() - self._heard_at > _CONNECT_TIME
        if self.cluster is None or self._sweeps.trouble or not silent:
            return
        working = [sweep for sweep in self.pool.sweeps.values() if not sweep.settled]
        if working and all(sweep.intent == "cancelled" for sweep in working):
            self.retire()  # the one kill that needs no connection
        elif self._unanswered * _CONNECT_TIME > min(
            self.pool.profile.start_timeout, _LONGEST_SILENCE
        ):
            self._lose("The cluster is listed as running, but its scheduler does not answer.")

    def _lose(self, why: str) -> None:
        log.warning("Cluster %s is lost: %s", self.pool.cluster, why)
        self.retire()
        self._retry_later(why)
        if self._failed_starts >= _FAILED_STARTS:
            self._pause(f"The cluster failed to start {_FAILED_STARTS} times. {why}")

    def _retry_later(self, why: str) -> None:
        self.trouble = why
        silence = time.monotonic() - self._heard_at
        self._retry_at = time.monotonic() + min(0.5 + silence / 10, 15)

    def _pause_forgotten(self) -> None:
        """Logging in must not spend money by surprise, nor stop a sweep that has run on alone."""
        for entry in (self._sweeps.entries[name] for name in self.pool.sweeps):
            if entry.is_forgotten and (self.connected or entry.sweep.loan is None):
                entry.is_forgotten = False
                if not (self.connected and self.pool.requested):
                    self._sweeps.handle(m.Control(entry.sweep.name, "pause", FORGOTTEN))

    async def _ask_about_jobs(self) -> None:
        """Learn why batch jobs are not here yet, and pause if none can come."""
        pool, due = self.pool, time.monotonic() - self._jobs_asked_at >= 1
        if not (due and pool.profile.traits.has_queue and self.session and self.connected):
            return
        self._jobs_asked_at = time.monotonic()
        queue = (await self.session.link.relay.status())["queue"]
        assert queue is not None
        self._sweeps.handle(pool_events.JobsWaiting(self.key, queue["waiting"]))
        if queue["failure"] and not queue["jobs"]:
            self._pause(f"No job is submitted until you resume. {queue['failure']}")
        elif queue["failure"]:
            for name in pool.sweeps:
                self._sweeps.note(name, "jobs", f"Some jobs gave no worker. {queue['failure']}")

    async def _follow(self, step: scaling.Step | None) -> None:
        match step:
            case scaling.Stop():
                self.retire()
                self.trouble = None
            case scaling.GiveUp():
                self._pause(" ".join(filter(None, (step.reason, self.trouble))), step.sweeps)
            case scaling.Resize():
                self.is_resizing = True
                try:
                    await self._resize(step)
                finally:
                    self.is_resizing = False

    async def _resize(self, step: scaling.Resize) -> None:
        assert self.cluster is not None
        assert self.session is not None
        relay = self.session.link.relay
        await relay.release(workers=list(step.release), count=step.count)
        await self._backend.scale(self.cluster.handle, step.count)
        # A gateway only warns about a request over its cap, so ask what it really granted.
        granted = (await relay.status())["requested"]
        if granted is not None and granted < step.count:
            self._sweeps.handle(pool_events.WorkersGranted(self.key, granted, is_limit=True))
            for name in self.pool.sweeps:
                text = f"The gateway allows {granted} workers, not the {step.count} asked for."
                self._sweeps.note(name, "cap", text)

    def _pause(self, reason: str, sweeps: tuple[str, ...] | None = None) -> None:
        """Pause these sweeps, or all, so that they stop asking for workers."""
        self._failed_starts = 0
        if sweeps is None or not self.pool.usable():
            self._sweeps.handle(pool_events.ReservationEnded(self.key))
        for name in list(self.pool.sweeps) if sweeps is None else sweeps:
            self._sweeps.handle(m.Control(name, "pause", reason))
