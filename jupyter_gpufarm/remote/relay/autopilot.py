"""Runs the cluster while the server is away: starts lent trials, gives back workers, and stops."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from ..wire.outbox import Outbox
from ..wire.protocol import Event, RemoteError, Terms
from .dask_internals import DaskInternals
from .ledger import Ledger
from .placing import Placer
from .presence import Presence
from .worker_proxy import WorkerProxy

MEMORY = 32 << 20
SPOOL = 2 << 30  # the most bytes of results that are kept for a server that is away
_ROOM_TO_START = 0.75  # of the spool; the rest is for the results of the trials that run
_NO_TERMS = Terms(cpu_slots=None, paid_slots=0, max_gpus=None, linger=0, start_timeout=0)


class Autopilot:
    """The relay calls `tick` twice a second, and `place` whenever a device may have come free."""

    def __init__(
        self,
        workers: dict[str, WorkerProxy],
        ledger: Ledger,
        outbox: Outbox,
        presence: Presence,
        dask: DaskInternals,
        dismiss: Callable[[list[WorkerProxy], int], None],
    ) -> None:
        self.terms, self.keep_results = _NO_TERMS, 0.0
        self._workers, self._ledger, self._outbox = workers, ledger, outbox
        self._presence, self._dask, self._dismiss = presence, dask, dismiss
        self._ceiling = 0  # it never asks for more workers than the server last did
        self._ticked = self._worked = time.monotonic()

    @property
    def has_backlog(self) -> bool:
        return any(backlog.queue for backlog in self._ledger.backlogs.values())

    def has_room(self) -> bool:
        """Whether more events fit in the outbox."""
        return self._outbox.size < (MEMORY if self._presence.is_attended else self._spool())

    def startable(self) -> int:
        """Count the lent trials that would start if there were devices."""
        has_room = self._outbox.size < _ROOM_TO_START * self._spool()
        return self._placer().startable() if has_room else 0

    def place(self) -> None:
        while (
            self._presence.is_alone and self.startable() and (order := self._placer().next_order())
        ):
            key, worker, devices = order["key"], order["worker"], order["devices"]
            self._outbox.put(
                {
                    "type": "started",
                    "key": key,
                    "worker": worker,
                    "devices": devices,
                    "alone": order["alone"],
                    "revision": order["revision"],
                }
            )
            self._ledger.start([order])

    async def tick(self) -> None:
        self._charge_idle_time()
        if self._presence.is_attended:
            self._ceiling, self._worked = self._dask.requested or 0, time.monotonic()
            return
        self.place()
        await self._keep_to_budgets()
        await self._resize()

    def _placer(self) -> Placer:
        return Placer(self._ledger, list(self._workers.values()), self.terms)

    def _spool(self) -> int:
        return 8 * MEMORY if self._outbox.is_disk_full else SPOOL

    def _charge_idle_time(self) -> None:
        seconds, self._ticked = time.monotonic() - self._ticked, time.monotonic()
        payers = [each for each in self._ledger.backlogs.values() if each.started or each.queue]
        booked = sum(each.held for each in payers)
        idle = max(0.0, len(self._workers) * self.terms["paid_slots"] - booked)
        for each in payers:
            each.spent += idle * seconds / len(payers)

    async def _keep_to_budgets(self) -> None:
        kills = []
        for key, (orders, _) in self._ledger.open.items():
            backlog = self._ledger.backlogs[orders[0]["sweep"]]
            is_call = backlog.loan is not None and backlog.loan["budget"] == 0
            if is_call and self._presence.silence < self._presence.orphan_after:
                continue  # a server that has left may be restarting
            if backlog.spendable(self.terms, len(self._workers)) <= 0:
                kills.append(self._workers[orders[0]["worker"]].agent.kill(key=key))
        with contextlib.suppress(TimeoutError):  # the next tick tries again
            await asyncio.wait_for(asyncio.gather(*kills, return_exceptions=True), 1)

    async def _resize(self) -> None:
        """Keep the workers that have or may get a trial. Stop the cluster when there are none."""
        unheard = [proxy for proxy in list(self._workers.values()) if await self._is_stuck(proxy)]
        if self._presence.is_attended:
            return
        now, staying = time.monotonic(), [p for p in self._workers.values() if not p.dismissed]
        idle = [proxy for proxy in staying if not proxy.orders or proxy in unheard]
        busy, requested = len(staying) - len(idle), self._dask.requested
        if busy:
            self._worked = now
        is_late = now - self._worked > self.terms["start_timeout"]
        waiting = self.startable() if self._presence.is_alone and not is_late else 0
        if waiting and requested is not None:
            # Trials wait, so these idle workers can't take them. Replace only those that have
            # run a trial: the replacement of any other would be just as unusable.
            idle = [p for p in idle if p.joined and now - p.idle_since > self.terms["linger"]]
            self._ceiling -= sum(not proxy.has_worked for proxy in idle)
            waiting = min(waiting, max(0, self._ceiling - busy))
        count = busy + waiting
        is_expired = now - self._worked > self.keep_results
        if not count and (is_expired or not self._holds_results()):
            await self._dask.stop_cluster()
        elif requested is not None and (idle or requested != count):
            self._outbox.put({"type": "resized", "requested": count})
            self._dismiss(idle, count)

    def _holds_results(self) -> bool:
        """Whether anything would be lost with the cluster, or is still on its way here."""
        return bool(self._ledger.open) or self._outbox.holds(_is_only_here)

    async def _is_stuck(self, proxy: WorkerProxy) -> bool:
        """Outputs that fit nowhere must not hold a GPU all night. That trial will run again."""
        if proxy.orders and not self.has_room():
            with contextlib.suppress(RemoteError, TimeoutError):
                return not (await asyncio.wait_for(proxy.agent.status(), 2))["computing"]
        return False


def _is_only_here(event: Event) -> bool:
    if event["type"] == "ended":  # a kill is kept, since it may be what used up the budget
        return event["outcome"] != "lost" and not event.get("stored")
    return event["type"] == "checkpoint" and not event["stored"]
