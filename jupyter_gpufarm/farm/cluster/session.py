"""One connection to a running cluster, from `attach` until it breaks."""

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
from ...remote.wire.protocol import RemoteError
from ...remote.wire.transport import NotOurs
from .. import clock
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from .device_status import DeviceStatus
from .events import EventStore
from .orders import Orders
from .relay_link import RelayLink

_SYNC_PERIOD = 0.5


class Session:
    """Reads the relay's events and sends the engine's orders. The pool's controller runs it.

    It places no trial before it has read all that happened while no server was connected.
    """

    def __init__(
        self, sweeps: OpenSweeps, key: str, devices: DeviceStatus, endpoint: Endpoint
    ) -> None:
        self.link = RelayLink(endpoint, sweeps.lease.epoch)
        self.endpoint = endpoint
        self.ready = False  # whether it has caught up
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
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            self.ready = False
            for task in tasks:
                task.cancel()
            self._orders.close()
            self.link.close()

    def dispatch(self) -> None:
        """Let the engine place trials, if their starts can be written and sent."""
        if self.ready and self._sweeps.trouble is None:
            for sweep in self._pool.sweeps.values():
                if sweep.next_trial() is not None and (reason := self._python_mismatch(sweep)):
                    self._sweeps.handle(m.Control(sweep.name, "pause", reason))
            self._sweeps.handle(m.Dispatch(self._key))

    async def _attach(self) -> int:
        """Take over the cluster. Return the number of the event at which we will have caught up."""
        profile, answer = self._pool.profile, None
        await self.link.install_relay()
        with contextlib.suppress(NotOurs):
            answer = await self.link.relay.attach(
                orphan_after=profile.orphan_after, keep_results=profile.keep_results
            )
        if answer is None or answer.get("version") != protocol.VERSION:
            raise ClusterGone("The cluster was started by another version of jupyter-gpufarm.")
        # Kill before reading any event: with a full disk, we may never catch up.
        for worker, entry, trial in self._running():
            if entry.sweep.is_unwanted(trial):
                with contextlib.suppress(RemoteError):
                    await self.link.agent(worker).kill(key=entry.key(trial))
        return answer["roster"]

    async def _read(self) -> None:
        roster = await self._attach()
        after = stored = 0  # the newest event that has been read, and that is on the disk
        synced = time.monotonic()
        starts: dict[str, list[protocol.Order]] = {}  # to go with the next `take`
        while True:
            batch = await self.link.relay.take(after=after, stored=stored, starts=starts)
            self._sweeps.lease.check()
            caught_up, starts = False, {}
            try:
                for event, data in protocol.unpack(batch):
                    after, caught_up = event["n"], caught_up or event["n"] == roster
                    if protocol.is_about_attempt(event):
                        await self._events.take(event, data)
                    elif event["type"] != "roster" or event["n"] == roster:
                        self._hear(event)
                if not batch["more"]:
                    self.dispatch()
                overdue = time.monotonic() - synced > _SYNC_PERIOD
                self._sweeps.commit()
                if caught_up or overdue or len(batch.get("data", b"")) >= protocol.CHUNK:
                    await self._events.sync()
                    stored, synced = after, time.monotonic()
                    self._sweeps.trouble = None
                else:
                    starts = self._orders.gather_starts()
            except OSError as error:
                self._sweeps.cannot_write(error)
                raise
            if caught_up:
                # This also tells a relay that was winding down that the server is back.
                count = (await self.link.relay.status(stored=stored))["requested"]
                self._sweeps.handle(WorkersGranted(self._key, 1 if count is None else count))
                await self._resend_orders(roster)

    def _hear(self, event: protocol.Event) -> None:
        """Pass an event about the cluster on to the engine and the device status."""
        if event["type"] == "joined":
            self._joined(event)
        elif event["type"] == "leaving":
            self._sweeps.handle(m.WorkerLeaving(self._key, event["worker"]))
        elif event["type"] == "left":
            self._left(event["worker"], event["age"])
        elif event["type"] == "roster":
            present = {joined["worker"] for joined in event["workers"]}
            known = {*self._pool.workers, *(worker for worker, _, _ in self._running())}
            for gone in sorted(known - present):
                self._left(gone, age=0)
            for joined in event["workers"]:
                self._joined(joined)
        elif event["type"] == "shrunk":
            self._sweeps.handle(WorkersGranted(self._key, event["requested"]))
        elif event["type"] == "tasks":
            self._sweeps.handle(TasksRan(self._key))
        elif event["type"] == "sample":
            self._sample(event)
        elif event["type"] == "taken":
            self._taken(event["worker"], event)

    def _joined(self, event: protocol.Joined) -> None:
        worker, devices = event["worker"], self._devices.join(event)
        self._orders.addresses[worker] = event.get("address", "")
        problem = None if devices else event.get("problem") or self._no_gpu()
        self._sweeps.handle(
            m.WorkerJoined(self._key, worker, devices, problem, event.get("expires"))
        )
        if event.get("leaving"):
            self._sweeps.handle(m.WorkerLeaving(self._key, worker))
        self._taken(worker, event)

    def _left(self, worker: str, age: float) -> None:
        self._devices.leave(worker)
        self._sweeps.handle(m.WorkerGone(self._key, self._cluster, worker, clock.now() - age))

    def _sample(self, event: protocol.Sample) -> None:
        worker = event["worker"]
        for device in self._devices.read(event):
            self._sweeps.handle(m.DeviceLost(self._key, worker, device))
        for place, entry, trial in self._running():
            if place == worker:
                entry.stalled.pop(trial.id, None)
                if seconds := event["stalled"].get(entry.key(trial)):
                    entry.stalled[trial.id] = seconds
        self._taken(worker, event)

    def _taken(self, worker: str, event: protocol.Occupancy) -> None:
        if "taken" in event:
            self._devices.mark_taken(worker, event["taken"])
            self._sweeps.handle(m.DevicesTaken(self._key, worker, frozenset(event["taken"])))

    def _running(self) -> list[tuple[str, OpenSweep, Trial]]:
        """List the trials that run on this cluster, each with its first worker and its sweep."""
        return [
            (trial.placement.worker, self._sweeps.entries[name], trial)
            for name, sweep in self._pool.sweeps.items()
            for trial in sweep.running.values()
            if trial.placement is not None and trial.placement.cluster == self._cluster
        ]

    async def _resend_orders(self, roster: int) -> None:
        """Send the orders again, in case the last connection lost any. Agents ignore repeats."""
        for worker in list(self._devices.pythons):
            keys = [
                entry.key(trial)
                for _, entry, trial in self._running()
                if trial.placement and worker in trial.placement.split()
            ]
            with contextlib.suppress(RemoteError):  # then it is leaving, and its trials with it
                await self.link.agent(worker).keep_only(keys=keys, session=roster)
        self.ready = True
        self._orders.subscribe(roster)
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
