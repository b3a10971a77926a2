"""Answers the server's calls, and keeps track of the scheduler's workers."""

import asyncio
import traceback
from collections.abc import Coroutine, Mapping
from typing import Any

from distributed.diagnostics.plugin import SchedulerPlugin

from ..wire import protocol, rpc, transport
from ..wire.outbox import Outbox
from ..wire.protocol import Batch, Event, Loan, Message, RelayCalls, RemoteError, Start, Terms
from .autopilot import MEMORY, Autopilot
from .dask_internals import DaskInternals
from .ledger import Ledger
from .presence import Presence
from .worker_proxy import WorkerProxy

_HOLD_BACK = 0.05  # how long a worker's next events may wait for the server's next orders
_GATHERING = 0.002  # how long one event waits for a second, to share the server's write to disk
_TICK = 0.5
# A worker's silence is counted in ticks, so that a scheduler that was itself frozen blames none.
_TICKS_TO_PING = 10
_TICKS_TO_FROZEN = 90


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
        self._presence = Presence()
        self._workers: dict[str, WorkerProxy] = {}  # by id
        self._ledger = Ledger(self._workers, self._outbox)
        self._autopilot = Autopilot(
            self._workers, self._ledger, self._outbox, self._presence, self._dask, self._resize
        )
        self._pollers: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._read = 0  # the newest event that the server has seen
        self._version = -1  # of the newest loans of this session
        self._spawn(self._watch())

    def add_worker(self, scheduler: Any, worker: str) -> None:
        if self._at(worker) is None:
            proxy = WorkerProxy(scheduler, worker)
            self._workers[proxy.id] = proxy
            polling = proxy.poll(
                self._archive,
                self._wait_for_room,
                self._hear,
                self._wait_for_orders,
                lambda: self._ledger.at_work,
            )
            self._pollers[proxy.id] = self._spawn(polling)

    def remove_worker(self, scheduler: Any, worker: str, **kwargs: Any) -> None:
        if proxy := self._at(worker):
            self._forget(proxy, {"type": "left", "worker": proxy.id})

    def valid_workers_downscaling(self, scheduler: Any, workers: list[Any]) -> list[Any]:
        """Let Dask close only dismissed workers. It sees no tasks, so it thinks all are idle."""
        leaving = {proxy.address for proxy in self._workers.values() if proxy.dismissed}
        return [worker for worker in workers if worker.address in leaving]

    async def answer(self, message: Message) -> Message:
        """Carry out a call from the server, unless its connection has been superseded."""
        body = dict(message.body)
        session = body.pop("session", None)
        self._presence.check(body.pop("epoch"), session)
        if session is not None and not self._outbox.size:
            self._presence.hear()
        return await rpc.dispatch(RelayCalls, self, Message(body, message.data))

    async def attach(self, *, orphan_after: float, keep_results: float) -> protocol.Attached:
        self._presence.orphan_after, self._autopilot.keep_results = orphan_after, keep_results
        self._ledger.checkpoints.send_all()
        # The roster is an event, so that the results of workers that have left come before it.
        roster = [proxy.for_roster() for proxy in self._workers.values() if proxy.joined]
        self._outbox.put({"type": "roster", "workers": roster})
        session, silence, self._version = self._outbox.newest, self._presence.silence, -1
        self._presence.attach(session)
        return {
            "version": protocol.VERSION,
            "session": session,
            "silence": silence,
            "attempts": self._ledger.underway(),
        }

    async def take(self, *, after: int, stored: int, starts: list[Start]) -> Batch:
        self._presence.hear_stored(stored)
        await self.starts(starts=starts)
        self._read = after
        gathering = _GATHERING if len(self._workers) > 2 else 0
        return await self._outbox.take(after, stored, gathering)

    async def starts(self, *, starts: list[Start]) -> None:
        for orders in starts:
            self._ledger.start(orders)

    async def offer(self, *, pack: str, sweep: str, sizes: dict[str, int]) -> protocol.Offer:
        self._ledger.at_work.add(sweep)
        if (taken := self._ledger.packs.offer(pack, sweep, sizes)) is None:
            return {"received": None, "shared": []}
        return {"received": taken.scratch.size, "shared": taken.shared}

    async def put(self, *, pack: str, offset: int, data: bytes = b"") -> None:
        self._ledger.packs.put(pack, offset, data)

    async def lend(
        self, *, version: int, terms: Terms, at_work: list[str], loans: list[Loan]
    ) -> None:
        if version <= self._version:
            return
        self._version, self._autopilot.terms, self._ledger.at_work = version, terms, set(at_work)
        for loan in loans:
            self._ledger.backlogs[loan["order"]["sweep"]].lend(loan)
        for sweep in self._ledger.backlogs.keys() - at_work:
            self._ledger.backlogs[sweep].recall()

    async def leave(self) -> None:
        await self._autopilot.tick()  # so that it knows how many workers are asked for
        if self._autopilot.has_backlog:
            self._presence.go_alone()
            self._autopilot.place()

    async def status(self, *, stored: int = 0) -> protocol.RelayStatus:
        self._presence.hear_stored(stored)
        return {"requested": self._dask.requested, "queue": self._dask.queue}

    async def release(self, *, workers: list[str], count: int) -> None:
        going = [self._workers[worker] for worker in workers if worker in self._workers]
        self._dask.keep_jobs(count, [proxy.address for proxy in going])
        self._dismiss(going)

    async def forward(
        self, *, worker: str, forward: Mapping[str, object], data: bytes = b""
    ) -> Mapping[str, object]:
        if worker not in self._workers:
            raise RemoteError("The worker has left.")
        return rpc.as_fields(await self._workers[worker].send(Message(dict(forward), data)))

    def _at(self, address: str) -> WorkerProxy | None:
        return next((proxy for proxy in self._workers.values() if proxy.address == address), None)

    def _hear(self, event: Event, data: bytes) -> None:
        self._ledger.take(event, data, self._presence.is_attended)
        if event["type"] in ("freed", "ended", "joined"):
            self._autopilot.place()

    def _forget(self, proxy: WorkerProxy, left: protocol.Notice) -> None:
        del self._workers[proxy.id]
        self._pollers.pop(proxy.id).cancel()
        proxy.close()
        self._ledger.lose(proxy.id)
        self._outbox.put(left)

    async def _wait_for_orders(self) -> None:
        """Wait briefly for the server's next `take`, which may bring starts for freed devices."""
        newest = self._outbox.newest
        await self._outbox.until(lambda: self._read >= newest, _HOLD_BACK)

    async def _wait_for_room(self) -> bool:
        """Wait until more events fit, and return whether the server is reading."""
        while not await self._outbox.until(self._autopilot.has_room, 1):
            pass
        return self._presence.is_attended

    def _resize(self, going: list[WorkerProxy], count: int) -> None:
        self._dask.keep_jobs(count, [proxy.address for proxy in going])
        self._dask.set_count(count)
        self._dismiss(going)

    def _dismiss(self, proxies: list[WorkerProxy]) -> None:
        for proxy in proxies:
            proxy.dismissed = True
            self._outbox.put({"type": "leaving", "worker": proxy.id})
        if proxies:
            self._spawn(self._dask.close_workers([proxy.address for proxy in proxies]))

    async def _watch(self) -> None:
        """Nothing else releases GPUs once the server is gone, so no error may end this loop."""
        steps = (self._drop_frozen_workers, self._tend_dask, self._autopilot.tick)
        while True:
            await asyncio.sleep(_TICK)
            self._presence.review()
            for step in steps:
                try:
                    await step()
                except Exception:
                    traceback.print_exc()

    async def _tend_dask(self) -> None:
        self._dask.show_activity()
        await self._dask.report_count()
        if self._dask.ran_tasks() and self._presence.is_attended:
            self._outbox.put({"type": "tasks"})

    async def _drop_frozen_workers(self) -> None:
        for proxy in list(self._workers.values()):
            # One with no trial may be busy with the user's own Dask tasks.
            proxy.unanswered = proxy.unanswered + 1 if proxy.orders else 0
            if proxy.unanswered >= _TICKS_TO_FROZEN:
                host = proxy.joined["host"] if proxy.joined else proxy.address
                self._forget(proxy, {"type": "left", "worker": proxy.id, "frozen": host})
                self._spawn(self._dask.kill_worker(proxy.address))
            elif proxy.unanswered and not proxy.unanswered % _TICKS_TO_PING:
                self._spawn(proxy.ping())  # its `take` may be waiting for room here

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
