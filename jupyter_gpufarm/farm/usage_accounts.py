"""Charging the time in which a cluster's GPUs start or stand idle to those it is held for."""

from __future__ import annotations

import time
from dataclasses import dataclass

from ..core import messages as m
from ..core import records
from ..core.scheduling.metering import LONGEST_START, idle_while_away
from ..core.scheduling.pool import Pool, Worker
from ..core.sweep import WHOLE
from ..remote import walltime
from ..spec.api.usage_models import OtherUsage
from ..spec.api.views import SweepView, Usage
from ..store.home import Home
from .cluster.controller import Controller
from .other_usage import Reading, Spending
from .sweeps.open_sweep import OpenSweep
from .sweeps.open_sweeps import OpenSweeps

_WRITE_PERIOD = 60.0


@dataclass
class _Meter:
    reading: Reading  # all time up to this has been charged
    watching: bool = False  # whether the cluster has been on the line since
    asked_at: float | None = None


class Accounts:
    def __init__(self, home: Home, ledger: OpenSweeps) -> None:
        self._home, self._ledger = home, ledger
        self.spending = Spending.load(home.path)
        self._meters = {key: _Meter(reading) for key, reading in self.spending.readings.items()}

    def charge(self, controller: Controller) -> None:
        """Account for the time since the last call."""
        now, pool = time.time(), controller.pool
        controller.devices.mark_busy(self._ledger.engine.bookings)
        is_known = controller.connected or controller.cluster is None
        if pool.profile.traits.holds_idle_devices and is_known:
            self._share(pool, self._read_meter(controller, now))
        meter, saved = self._meters.get(controller.key), self.spending.readings.get(controller.key)
        if meter is not None:
            meter.watching, workers = controller.connected, meter.reading.workers
            overdue = saved is not None and meter.reading.at - saved.at > _WRITE_PERIOD
            if overdue or workers != (saved.workers if saved else {}):
                self.write(controller)
        for entry in (self._ledger.entries[name] for name in pool.sweeps):
            if controller.connected:
                entry.watched = now
            # Written even when it is 0: the last record tells a later server when this one died.
            if now - entry.sweep.updated > _WRITE_PERIOD:
                self.write(controller)

    def write(self, controller: Controller) -> None:
        """The sweeps' shares and the meter together, so that a later server goes on from here."""
        self._ledger.lease.check()
        for name in controller.pool.sweeps:
            self.settle(self._ledger.entries[name])
        if meter := self._meters.get(controller.key):
            self.spending.readings[controller.key] = meter.reading
            if not meter.reading.workers:
                del self.spending.readings[controller.key]
            self.spending.save(self._home.path)

    def settle(self, entry: OpenSweep) -> None:
        record = records.Idle(type="idle", seconds=round(entry.idle_seconds, 3))
        entry.idle_seconds = 0.0
        self._ledger.handle(m.Remember(entry.sweep.name, record))

    def keep_deleted(self, view: SweepView) -> None:
        if view.usage.held_hours:
            known = view.model_dump(include={"profile", "kind", "usage"})
            self.spending.add(OtherUsage(what="deleted sweeps", **known))
            self.spending.save(self._home.path)

    def _read_meter(self, controller: Controller, now: float) -> float:
        """The GPU-seconds since the last reading that no trial has had."""
        pool = controller.pool
        meter = self._meters.setdefault(controller.key, _Meter(Reading(at=now, workers={})))
        last = meter.reading
        if meter.watching and controller.connected:
            idle = max(0.0, len(controller.devices) - pool.booked() / WHOLE) * max(
                0.0, now - last.at
            )
        else:
            idle = idle_while_away(pool, last.workers, last.at, now) if last.workers else 0.0
        for worker in pool.workers.values():
            if worker.id not in last.workers and meter.asked_at is not None:
                idle += len(worker.devices) * _start_up(pool, worker, now - meter.asked_at)
        workers = {worker.id: len(worker.devices) for worker in pool.workers.values()}
        meter.reading, meter.asked_at = Reading(at=now, workers=workers), pool.asked_at
        return idle

    def _share(self, pool: Pool, seconds: float) -> None:
        """Between the sweeps at work. If none is, the last ones bear it, or else the user."""
        names = [name for name, sweep in pool.sweeps.items() if not sweep.settled]
        names = names or ([] if pool.idle_limit else list(pool.sweeps))
        for name in names:
            self._ledger.entries[name].idle_seconds += seconds / len(names)
        if seconds and not names:
            profile, hours = pool.profile, seconds / 3600
            cost = profile.price_per_gpu_hour and hours * profile.price_per_gpu_hour
            usage = Usage(held_hours=hours, used_hours=0, cost=cost)
            self.spending.add(
                OtherUsage(what="no sweep", profile=profile.name, kind=profile.kind, usage=usage)
            )


def _start_up(pool: Pool, worker: Worker, waited: float) -> float:
    """How much of the wait for a worker was paid for. A batch job's time in the queue is not."""
    if pool.profile.traits.has_queue:
        length = walltime.seconds(str(pool.profile.options.get("walltime", ""))) or 0
        waited = min(waited, length - worker.lifetime)
    return max(0.0, min(waited, LONGEST_START))
