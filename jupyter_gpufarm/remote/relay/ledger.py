"""Follows every attempt from its start to its end, whether the server or the relay started it."""

import asyncio
import time
from collections import defaultdict
from typing import NamedTuple

from ..wire.naming import sent_checkpoint
from ..wire.outbox import Outbox
from ..wire.protocol import (
    DAMAGED,
    Ended,
    Event,
    Freed,
    Order,
    RemoteError,
    Start,
    Underway,
    bare_end,
)
from ..wire.sending import Source, Undeliverable
from .backlog import Backlog
from .held_checkpoints import HeldCheckpoints
from .packs import Packs
from .worker_proxy import WorkerProxy

_PROGRESS_PERIOD = 1.0


class _Evicted(Exception):
    """Neither the worker nor the relay has a file. The server will send it again."""


class Open(NamedTuple):
    """An attempt that has not ended."""

    orders: Start
    since: float


class Ledger:
    """Delivers orders with their files, and passes the events of agents on to the outbox."""

    def __init__(self, workers: dict[str, WorkerProxy], outbox: Outbox) -> None:
        self.open: dict[str, Open] = {}  # by key
        self.backlogs: defaultdict[str, Backlog] = defaultdict(Backlog)  # by sweep
        self.at_work: set[str] = set()  # the sweeps that the server last said are running
        self.packs = Packs(self._needs_files, lambda n: outbox.put({"type": "dropped", "pack": n}))
        self.checkpoints = HeldCheckpoints(self.packs, outbox)
        self._workers, self._outbox = workers, outbox
        self._ended: set[str] = set()  # since an order may come again, or after its kill
        self._deliveries: dict[str, asyncio.Task[None]] = {}

    def underway(self) -> dict[str, Underway]:
        return {
            key: {"worker": orders[0]["worker"], "age": time.monotonic() - since}
            for key, (orders, since) in self.open.items()
        }

    def start(self, orders: Start) -> None:
        """Take an attempt on, unless it is known or its first worker has left."""
        first = orders[0]
        key, proxy = first["key"], self._workers.get(first["worker"])
        if proxy is None or key in self.open or key in self._ended:
            return
        self.open[key] = Open(orders, time.monotonic())
        self.backlogs[first["sweep"]].start(first)
        for order in orders:
            if order["worker"] in self._workers:
                self._workers[order["worker"]].book(order)
        is_ready = len(orders) == 1 and not proxy.may_lack_files(first)
        if not (is_ready and proxy.start_with_next_take(first)):
            self._deliveries[key] = asyncio.create_task(self._deliver(orders))

    def take(self, event: Event, data: bytes, attended: bool) -> None:
        """Take in an event from an agent."""
        if event["type"] == "ended":
            self._end(event)
        elif event["type"] == "freed":
            self._free(event)
        elif event["type"] == "checkpoint_piece" and event["key"] in self.open:
            sweep = self.open[event["key"]].orders[0]["sweep"]
            self.checkpoints.take_piece(sweep, event, data, attended)
        elif event["type"] == "checkpoint" and event["key"] in self.open:
            order = self.open[event["key"]].orders[0]
            if self.checkpoints.take_whole(event, attended):
                self._drop_checkpoint(order, unless=event["sha256"])
                self.backlogs[order["sweep"]].save(order, event)
        elif attended or event["type"] != "sample":
            self._outbox.put(event, data)

    def lose(self, worker: str) -> None:
        """End the attempts of a worker that has left. A trial's first worker reports the others."""
        for key, (orders, _) in list(self.open.items()):
            if orders[0]["worker"] == worker:
                self._end(bare_end(key, "lost"))

    def _free(self, freed: Freed) -> None:
        """Open an attempt's devices to others. Its workers keep its order, and so they stay."""
        if (attempt := self.open.get(freed["key"])) is not None:
            first = attempt.orders[0]
            self.backlogs[first["sweep"]].free(first)
            for order in attempt.orders:
                if order["worker"] in self._workers:
                    self._workers[order["worker"]].freed.add(freed["key"])
            self._outbox.put({**freed, "held": time.monotonic() - attempt.since})

    def _end(self, ended: Ended) -> None:
        key = ended["key"]
        self._ended.add(key)
        if (delivery := self._deliveries.pop(key, None)) is not None:
            delivery.cancel()
        if (attempt := self.open.pop(key, None)) is not None:
            first, is_done = attempt.orders[0], ended["outcome"] == "done"
            ended["held"] = time.monotonic() - attempt.since
            ended["warnings"] += self.checkpoints.end(key, is_done)
            if is_done:
                self._drop_checkpoint(first)
            self.backlogs[first["sweep"]].end(first, ended)
            for order in attempt.orders:
                if order["worker"] in self._workers:
                    self._workers[order["worker"]].unbook(key)
        self._outbox.put(ended)

    def _drop_checkpoint(self, order: Order, unless: str = "") -> None:
        """Free the room of a trial's last checkpoint."""
        last = self.backlogs[order["sweep"]].checkpoints.pop(order["trial"], order["checkpoint"])
        if last is not None and last["sha256"] != unless:
            self.packs.drop(last["sha256"])

    def _needs_files(self, sweep: str) -> bool:
        return sweep in self.at_work or bool(self.backlogs[sweep].started)

    async def _deliver(self, orders: Start) -> None:
        # The first worker goes last: it expects the others to be ready, or to have left.
        steps = [(step, order) for step in (self._supply, _start) for order in reversed(orders)]
        try:
            for step, order in steps:
                while (proxy := self._workers.get(order["worker"])) is not None:
                    try:
                        await step(proxy, order)
                        break
                    except RemoteError:
                        await asyncio.sleep(0.5)
        except _Evicted:
            self._end(bare_end(orders[0]["key"], "cancelled"))
        except Undeliverable as failure:
            if str(failure) == DAMAGED:  # so that a copy that the user has mended is sent anew
                self.packs.drop(orders[0]["pack"])
                self.packs.drop(sent_checkpoint(orders[0]) or "")
            self._end({**bare_end(orders[0]["key"], "failed"), "error": failure.error})

    async def _supply(self, proxy: WorkerProxy, order: Order) -> None:
        sweep, began = order["sweep"], time.monotonic()
        told = began

        def source_of(sha256: str) -> Source:
            pack = self.packs.whole(sha256) or self.packs.whole(order["pack"])
            if pack is None or sha256 not in pack.blobs:
                raise _Evicted
            return pack.blobs[sha256]

        def progress(sent: int, total: int) -> None:
            nonlocal told
            is_over = sent == total and told > began
            if is_over or time.monotonic() - told > _PROGRESS_PERIOD:
                told = time.monotonic()
                self._outbox.put({"type": "copying", "sweep": sweep, "sent": sent, "total": total})

        if proxy.may_lack_files(order):
            blobs = [*order["payload"].values(), *order["files"].values(), sent_checkpoint(order)]
            wanted = list(filter(None, blobs))
            await proxy.sender.send(sweep, order["pack"], wanted, source_of, progress)
            proxy.has_files_of.add(order["pack"])


async def _start(proxy: WorkerProxy, order: Order) -> None:
    await proxy.agent.starts(starts=[order])
