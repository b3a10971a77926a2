"""Connects the server to the workers, and winds the cluster down while the server is away."""

import asyncio
import time
import traceback
from collections.abc import Coroutine, Mapping
from typing import Any

from distributed.diagnostics.plugin import SchedulerPlugin

from ..wire import protocol, rpc, transport
from ..wire.outbox import Outbox
from ..wire.protocol import Attached, Batch, Message, Order, RelayCalls, RelayStatus, RemoteError
from .dask_internals import DaskInternals
from .worker_proxy import WorkerProxy

MEMORY = 32 << 20
SPOOL = 2 << 30  # the most that is kept for a server that is away
_HOLD_BACK = 0.05  # how long a worker's next events may wait for the server's next orders
_GATHERING = 0.002  # how long one event waits for a second, to share the server's write to disk


def install(scheduler: Any, archive: bytes) -> None:
    relay = Relay(scheduler, archive)
    scheduler.handlers[protocol.HANDLER] = transport.handler(relay.answer)
    scheduler.add_plugin(relay, name=protocol.HANDLER)
    for address in scheduler.workers:
        relay.add_worker(scheduler, address)


class Relay(SchedulerPlugin, RelayCalls):
    """The scheduler plugin. It collects the events of all workers for the server to take."""

    def __init__(self, scheduler: Any, archive: bytes) -> None:
        self._archive = archive
        self._dask = DaskInternals(scheduler)
        self._outbox = Outbox(MEMORY)
        self._workers: dict[str, WorkerProxy] = {}  # by address
        self._pollers: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._epoch = 0
        self._heard = self._worked = time.monotonic()
        self._stored = self._read = 0  # the newest events that the server has kept, and seen
        self._orphan_after, self._keep_results = 60.0, 0.0
        self._spawn(self._watch())

    def add_worker(self, scheduler: Any, worker: str) -> None:
        if worker not in self._workers:
            proxy = self._workers[worker] = WorkerProxy(scheduler, worker)
            polling = proxy.poll(
                self._archive, self._wait_for_room, self._outbox.put, self._wait_for_orders
            )
            self._pollers[worker] = self._spawn(polling)

    def remove_worker(self, scheduler: Any, worker: str, **kwargs: Any) -> None:
        if proxy := self._workers.pop(worker, None):
            self._pollers.pop(worker).cancel()
            proxy.close()
            self._outbox.put({"type": "left", "worker": proxy.id})

    def valid_workers_downscaling(self, scheduler: Any, workers: list[Any]) -> list[Any]:
        """Let Dask close only dismissed workers. It sees no tasks, so it thinks all are idle."""
        leaving = {proxy.address for proxy in self._workers.values() if proxy.dismissed}
        return [worker for worker in workers if worker.address in leaving]

    async def answer(self, message: Message) -> Message:
        """Carry out a call from the server, unless a newer server has attached."""
        body = dict(message.body)
        if (epoch := body.pop("epoch")) < self._epoch:
            raise RemoteError("Another server has taken over this cluster.")
        if body["call"] == "attach":
            self._epoch = epoch
        elif not self._outbox.size:
            self._heard = time.monotonic()
        return await rpc.dispatch(RelayCalls, self, Message(body, message.data))

    async def attach(self, *, orphan_after: float, keep_results: float) -> Attached:
        self._orphan_after, self._keep_results = orphan_after, keep_results
        # The roster is an event, so that the results of workers that have left come before it.
        proxies = self._workers.values()
        roster: list[protocol.Joined] = [
            {**proxy.joined, "leaving": proxy.dismissed} for proxy in proxies if proxy.joined
        ]
        self._outbox.put({"type": "roster", "workers": roster})
        return {"version": protocol.VERSION, "roster": self._outbox.newest}

    async def take(self, *, after: int, stored: int, starts: dict[str, list[Order]]) -> Batch:
        self._note_stored(stored)
        self._start(starts)
        self._read = after
        gathering = _GATHERING if len(self._workers) > 2 else 0
        return await self._outbox.take(after, stored, gathering)

    async def status(self, *, stored: int = 0) -> RelayStatus:
        self._note_stored(stored)
        return {"requested": self._dask.requested, "queue": self._dask.queue}

    async def release(self, *, workers: list[str], count: int) -> None:
        going = [proxy for proxy in self._workers.values() if proxy.id in workers]
        self._dask.keep_jobs(count, [proxy.address for proxy in going])
        self._dismiss(going)

    async def forward(
        self, *, worker: str, forward: Mapping[str, object], data: bytes = b""
    ) -> Mapping[str, object]:
        for proxy in self._workers.values():
            if proxy.id == worker:
                # Its next `take` would tell us, but if that is late the worker would seem idle.
                proxy.busy |= forward["call"] == "start"
                return rpc.as_fields(await proxy.send(Message(dict(forward), data)))
        raise RemoteError("The worker has left.")

    def _note_stored(self, stored: int) -> None:
        """Count the server as present. While events wait, only storing them shows that it is."""
        if stored > self._stored:
            self._heard, self._stored = time.monotonic(), stored

    def _start(self, starts: dict[str, list[Order]]) -> None:
        """Deliver orders. If a worker leaves first, its `left` event ends their attempts."""
        for proxy in self._workers.values():
            if proxy.id in starts and not proxy.start_with_next_take(starts[proxy.id]):
                self._spawn(self._start_by_call(proxy, starts[proxy.id]))

    async def _start_by_call(self, proxy: WorkerProxy, orders: list[Order]) -> None:
        while self._workers.get(proxy.address) is proxy:
            try:
                await proxy.agent.starts(starts=orders)
                return
            except RemoteError:
                await asyncio.sleep(0.5)

    async def _wait_for_orders(self) -> None:
        """Wait briefly for the server's next `take`, which may bring starts for freed devices."""
        newest = self._outbox.newest
        await self._outbox.until(lambda: self._read >= newest, _HOLD_BACK)

    @property
    def _silence(self) -> float:
        return time.monotonic() - self._heard

    def _has_room(self) -> bool:
        return self._outbox.size < (MEMORY if self._silence < self._orphan_after else SPOOL)

    async def _wait_for_room(self) -> bool:
        """Wait until more events fit, and return whether the server is reading."""
        while not await self._outbox.until(self._has_room, 1):
            pass
        return self._silence < self._orphan_after

    def _dismiss(self, proxies: list[WorkerProxy], count: int | None = None) -> None:
        for proxy in proxies:
            proxy.dismissed = True
            self._outbox.put({"type": "leaving", "worker": proxy.id})
        if proxies or count is not None:
            self._spawn(self._dask.close_workers([proxy.address for proxy in proxies], count))

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            self._dask.show_activity()
            await self._dask.report_count()
            if self._dask.ran_tasks() and self._silence < self._orphan_after:
                self._outbox.put({"type": "tasks"})
            if self._silence > self._orphan_after:
                try:
                    await self._wind_down()
                except Exception:
                    traceback.print_exc()
                    await asyncio.sleep(5)

    async def _wind_down(self) -> None:
        """Give back each worker as it falls idle, since no trial starts without the server."""
        staying = [proxy for proxy in self._workers.values() if not proxy.dismissed]
        idle = [proxy for proxy in staying if not await self._is_working(proxy)]
        if self._silence <= self._orphan_after:
            return
        busy, requested = len(staying) - len(idle), self._dask.requested
        if busy:
            self._worked = time.monotonic()
        waiting = self._outbox.holds(lambda e: e["type"] == "ended" or e["type"] == "checkpoint")
        expired = time.monotonic() - max(self._worked, self._heard) > self._keep_results
        if not busy and (expired or not waiting):
            await self._dask.stop_cluster()
        elif requested is not None and (idle or requested > busy):
            self._outbox.put({"type": "shrunk", "requested": busy})
            idle = [proxy for proxy in idle if proxy.address in self._workers]
            self._dask.keep_jobs(busy, [proxy.address for proxy in idle])
            self._dismiss(idle, busy)

    async def _is_working(self, proxy: WorkerProxy) -> bool:
        if proxy.busy and not self._has_room():
            # Outputs that fit nowhere must not hold a GPU all night. That trial will run again.
            return (await proxy.agent.status())["computing"]
        return proxy.busy

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
