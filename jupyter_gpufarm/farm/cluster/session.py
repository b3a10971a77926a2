"""One connection to a running cluster, from its first word until it breaks."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time

from ...backends.base import ClusterGone, Endpoint
from ...core import messages as m
from ...core.scheduling.pool_events import TasksRan, WorkersGranted
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...remote.wire import protocol
from ...remote.wire.protocol import Body, RemoteError
from ...remote.wire.transport import NotOurs
from ..sweeps.open_sweep import OpenSweep
from ..sweeps.open_sweeps import OpenSweeps
from .device_status import DeviceStatus
from .events import EventStore
from .orders import Orders
from .relay_link import RelayLink

_SYNC_PERIOD = 0.5


class Session:
    def __init__(
        self, sweeps: OpenSweeps, key: str, devices: DeviceStatus, endpoint: Endpoint
    ) -> None:
        self.link = RelayLink(endpoint, sweeps.lease.epoch)
        self.endpoint = endpoint
        self.ready = False  # whether all that happened before this connection has been read
        self._sweeps, self._key, self._devices = sweeps, key, devices
        self._pool = sweeps.engine.pools[key]
        assert self._pool.cluster is not None
        self._cluster = self._pool.cluster
        self._events = EventStore(sweeps)
        self._orders = Orders(sweeps, key, self.link)

    async def run(self) -> None:
        """Read events and send orders, until the connection breaks or this is cancelled."""
        tasks = [asyncio.create_task(work) for work in (self._read(), self._orders.follow())]
        try:
            await asyncio.gather(*tasks)
        finally:
            self.ready = False
            for task in tasks:
                task.cancel()
            self._orders.close()
            self.link.close()

    def dispatch(self) -> None:
        if self.ready and self._sweeps.trouble is None:
            for sweep in self._pool.sweeps.values():
                if sweep.next_trial() is not None and (reason := self._python_mismatch(sweep)):
                    self._sweeps.handle(m.Control(sweep.name, "pause", reason))
            self._sweeps.handle(m.Dispatch(self._key))

    async def _attach(self) -> int:
        profile = self._pool.profile
        await self.link.install_relay()
        limits = {"orphan_after": profile.orphan_after, "keep_results": profile.keep_results}
        answer: Body = {}
        with contextlib.suppress(NotOurs):
            answer = (await self.link.call("attach", **limits)).body
        if answer.get("version") != protocol.VERSION:
            raise ClusterGone("The cluster was started by another version of jupyter-gpufarm.")
        # Before the events, which a full disk may keep us from ever getting through.
        for worker, entry, trial in self._running():
            if entry.sweep.is_unwanted(trial):
                with contextlib.suppress(RemoteError):
                    await self.link.tell(worker, {"call": "kill", "key": entry.key(trial)})
        return int(answer["roster"])

    async def _read(self) -> None:
        roster = await self._attach()
        after = stored = 0
        synced = time.monotonic()
        starts: dict[str, list[Body]] = {}  # they go with the next `take`, which saves calls
        while True:
            reply = await self.link.call("take", after=after, stored=stored, starts=starts)
            self._sweeps.lease.check()
            caught_up, starts = False, {}
            try:
                for event, data in protocol.events_of(reply):
                    after, caught_up = event["n"], caught_up or event["n"] == roster
                    if "key" in event:
                        self._events.take(event, data)
                    elif event["type"] != "roster" or event["n"] == roster:
                        self._hear(event)
                if not reply.body["more"]:
                    self.dispatch()
                overdue = time.monotonic() - synced > _SYNC_PERIOD
                syncing = caught_up or overdue or len(reply.data) >= protocol.CHUNK
                self._sweeps.commit()
                if not syncing:
                    starts = self._orders.gather_starts()
                if syncing:
                    await asyncio.to_thread(self._events.sync)
                    stored, synced = after, time.monotonic()
                    self._sweeps.trouble = None
            except OSError as error:
                self._sweeps.cannot_write(error)
                raise
            if caught_up:
                # This also tells a relay that was winding down that somebody is back.
                requested = (await self.link.call("status", stored=stored)).body["requested"]
                self._sweeps.handle(
                    WorkersGranted(self._key, 1 if requested is None else requested)
                )
                await self._resend_orders()

    def _hear(self, event: Body) -> None:
        handle, worker = self._sweeps.handle, event.get("worker", "")
        match event["type"]:
            case "joined":
                devices = self._devices.join(event)
                self._orders.addresses[worker] = event.get("address", "")
                problem = None if devices else event.get("problem") or self._no_gpu()
                handle(m.WorkerJoined(self._key, worker, devices, problem, event.get("expires")))
                if event.get("leaving"):
                    handle(m.WorkerLeaving(self._key, worker))
            case "leaving":
                handle(m.WorkerLeaving(self._key, worker))
            case "left":
                self._devices.leave(worker)
                at = time.time() - event["age"]
                handle(m.WorkerGone(self._key, self._cluster, worker, at))
            case "roster":
                present = {joined["worker"] for joined in event["workers"]}
                known = {*self._pool.workers, *(worker for worker, _, _ in self._running())}
                for gone in known - present:
                    self._hear({"type": "left", "worker": gone, "age": 0})
                for joined in event["workers"]:
                    self._hear(joined)
            case "shrunk":
                handle(WorkersGranted(self._key, event["requested"]))
            case "tasks":
                handle(TasksRan(self._key))
            case "sample":
                self._sample(worker, event)
        if "taken" in event:  # with `joined` and `sample`, and before a start is refused
            self._devices.mark_taken(worker, event["taken"])
            handle(m.DevicesTaken(self._key, worker, frozenset(event["taken"])))

    def _sample(self, worker: str, event: Body) -> None:
        self._devices.read(event)
        for device, reading in event["readings"].items():
            if reading["lost"]:
                self._sweeps.handle(m.DeviceLost(self._key, worker, device))
        for place, entry, trial in self._running():
            if place == worker:
                entry.stalled.pop(trial.id, None)
                if seconds := event["stalled"].get(entry.key(trial)):
                    entry.stalled[trial.id] = seconds

    def _running(self) -> list[tuple[str, OpenSweep, Trial]]:
        return [
            (trial.placement.worker, self._sweeps.entries[name], trial)
            for name, sweep in self._pool.sweeps.items()
            for trial in sweep.running.values()
            if trial.placement is not None and trial.placement.cluster == self._cluster
        ]

    async def _resend_orders(self) -> None:
        """Orders may have been lost with the last connection. Agents ignore those that they had."""
        for worker in list(self._devices.pythons):
            keys = [
                entry.key(trial)
                for _, entry, trial in self._running()
                if trial.placement and worker in trial.placement.split()
            ]
            try:
                await self.link.tell(worker, {"call": "keep_only", "keys": keys})
            except RemoteError:
                continue  # it is leaving, and its trials with it
        self.ready = True
        self._orders.subscribe()
        for _, entry, trial in self._running():
            if entry.sweep.is_unwanted(trial):
                self._orders.kill(entry, trial)
            elif entry.missing_secrets():  # it may go on, but must not start without them
                self._orders.kill(entry, trial, even_if_started=False)
            else:
                self._orders.start(entry, trial)
        self.dispatch()
        self._sweeps.commit()

    def _no_gpu(self) -> str:
        return (
            f"The workers of profile '{self._pool.profile.name}' came without a GPU. Check that "
            "its options ask for one, or give it `cpu_slots` to run on CPUs."
        )

    def _python_mismatch(self, sweep: Sweep) -> str | None:
        code = sweep.spec.code
        if code.kind not in ("function", "cell"):  # source crosses versions, pickles do not
            return None
        if self._pool.profile.shares_python and os.access(code.executable, os.X_OK):
            return None
        for version in self._devices.pythons.values():
            if not version.startswith(f"{code.python}."):
                return (
                    f"The code was launched from Python {code.python}, but the workers have Python "
                    f"{version}, and a function cannot cross minor versions. Use the same image "
                    "for the notebook and the workers, then launch again."
                )
        return None
