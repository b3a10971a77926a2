"""Events in, actions out. This is the one place where trials start and end."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable

from ..spec.profile import Profile
from . import messages as m
from .endings import early_failure_pause, end_record, probe_pause
from .rules import halving, racing, spending, target_value
from .scheduling import pool_events
from .scheduling.placement import Bookings, choose
from .scheduling.pool import Pool, Worker
from .sweep import Sweep
from .trial import Record, Trial


class Engine:
    def __init__(self) -> None:
        self.pools: dict[str, Pool] = {}
        self.homes: dict[str, str] = {}  # the pool of each open sweep
        self.bookings: Bookings = Counter()
        self._turns = itertools.count()
        self._actions: list[m.Action] = []
        self._now = 0.0

    def add_pool(self, key: str, profile: Profile) -> None:
        self.pools[key] = Pool(profile)

    def remove_pool(self, key: str) -> None:
        del self.pools[key]

    def open(self, sweep: Sweep, pool: str) -> None:
        """Take charge of a sweep. Trials that its journal has as running keep their devices."""
        self.homes[sweep.name] = pool
        self.pools[pool].sweeps[sweep.name] = sweep
        for trial in sweep.running.values():
            self._book(sweep, trial, +1)

    def close(self, name: str) -> None:
        pool = self.pools[self.homes.pop(name)]
        assert not pool.sweeps.pop(name).running
        pool.served.pop(name, None)

    def pool_of(self, name: str) -> Pool:
        return self.pools[self.homes[name]]

    def sweep(self, name: str) -> Sweep:
        return self.pool_of(name).sweeps[name]

    def current(self, name: str, trial_id: str, attempt: int) -> Trial | None:
        """The trial, if this attempt is its newest and still runs."""
        trial = self.sweep(name).running.get(trial_id) if name in self.homes else None
        return trial if trial is not None and trial.attempt == attempt else None

    def handle(self, event: m.Event, now: float) -> list[m.Action]:
        self._actions, self._now = [], now
        match event:
            case pool_events.PoolEvent():
                self._actions += pool_events.apply(self.pools[event.pool], event, now)
            case m.WorkerJoined():
                self._joined(self.pools[event.pool], event)
            case m.WorkerLeaving() if worker := self.pools[event.pool].workers.get(event.worker):
                worker.leaving = True
            case m.DeviceLost() if worker := self.pools[event.pool].workers.get(event.worker):
                worker.devices = [device for device in worker.devices if device != event.device]
            case m.DevicesTaken() if worker := self.pools[event.pool].workers.get(event.worker):
                worker.taken = event.devices
            case m.WorkersGone():
                self._gone(self.pools[event.pool], event)
            case m.AttemptEnded():
                self._ended(event)
            case m.Dispatch():
                self._dispatch(self.pools[event.pool])
            case m.Control():
                self._control(self.sweep(event.sweep), event)
            case m.Extend():
                self._extend(self.sweep(event.sweep), event)
            case m.Drawn():
                self._drawn(self.sweep(event.sweep), event)
            case m.Reported():
                sweep = self.sweep(event.sweep)
                self._follow(sweep, halving.on_curves(sweep, event.curves))
            case m.Idled():
                self.sweep(event.sweep).budget.unwritten = event.seconds
                self._afford(self.sweep(event.sweep))
            case m.Remember():
                self._write(self.sweep(event.sweep), event.record)
        return self._actions

    def _write(self, sweep: Sweep, record: Record) -> None:
        record = {**record, "t": round(self._now, 4)}
        sweep.apply(record)
        self._actions.append(m.Write(sweep.name, record))

    def _follow(self, sweep: Sweep, records: Iterable[Record]) -> None:
        """Write what a rule decides, and kill the trials that are then no longer wanted."""
        wanted = [trial for trial in sweep.running.values() if not sweep.is_unwanted(trial)]
        for record in records:
            if record["type"] != "note" or record["key"] not in sweep.notes:
                self._write(sweep, record)
        self._actions += [m.Kill(sweep.name, t.id) for t in wanted if sweep.is_unwanted(t)]

    def _afford(self, sweep: Sweep) -> None:
        if pause := spending.review(self.pool_of(sweep.name), sweep, self._now):
            self._follow(sweep, [pause])

    def _book(self, sweep: Sweep, trial: Trial, sign: int) -> None:
        assert trial.placement is not None
        for device in trial.placement.devices:
            self.bookings[device] += sign * sweep.share
            if not self.bookings[device]:
                del self.bookings[device]
        for name, devices in trial.placement.split().items():
            if worker := self.pool_of(sweep.name).workers.get(name):
                worker.load += sign * sweep.share * len(devices)
                worker.idle_since = self._now

    def _joined(self, pool: Pool, event: m.WorkerJoined) -> None:
        if event.worker in pool.workers:
            pool.workers[event.worker].leaving = False  # the relay has the last word on that
            return
        inherited = sum(
            sweep.share * len(trial.placement.split().get(event.worker, ()))
            for sweep in pool.sweeps.values()
            for trial in sweep.running.values()
            if trial.placement is not None
        )
        worker = Worker(event.worker, list(event.devices), self._now, inherited, event.problem)
        if event.expires is not None:
            worker.expires, worker.lifetime = event.expires, event.expires - self._now
        pool.workers[event.worker] = worker

    def _gone(self, pool: Pool, event: m.WorkersGone) -> None:
        for sweep in pool.sweeps.values():
            for trial in list(sweep.running.values()):
                place = trial.placement
                assert place is not None
                # The loss of one of a trial's other workers is told by its first.
                if place.cluster == event.cluster and place.worker in (
                    [place.worker] if event.workers is None else event.workers
                ):
                    at = event.last_seen or self._now
                    self._ended(m.AttemptEnded(sweep.name, trial.id, trial.attempt, "lost", at))
        if event.cluster == pool.cluster:
            for worker in list(pool.workers) if event.workers is None else event.workers:
                pool.workers.pop(worker, None)

    def _ended(self, event: m.AttemptEnded) -> None:
        trial = self.current(event.sweep, event.trial, event.attempt)
        if trial is None:
            return  # news about an attempt that has ended or was replaced
        sweep = self.sweep(event.sweep)
        self._book(sweep, trial, -1)
        max_losses = self.pool_of(sweep.name).profile.max_losses
        self._write(sweep, end_record(sweep, trial, event, max_losses))
        options = sweep.spec.options
        if options.early_stop and trial.state == "failed":
            self._follow(sweep, halving.judge(sweep, [trial.config]))
        if options.race and trial.has_ended:
            self._follow(sweep, racing.after(sweep, trial))
        if options.target is not None:
            self._follow(sweep, target_value.after(sweep, trial))
        if pause := probe_pause(sweep, trial) or early_failure_pause(sweep):
            self._write(sweep, pause)

    def _dispatch(self, pool: Pool) -> None:
        for sweep in pool.sweeps.values():
            self._afford(sweep)
        while choice := choose(pool, self.bookings, self._now):
            sweep, trial = choice.sweep, choice.trial
            first, *others = choice.split
            devices = [device for part in choice.split.values() for device in part]
            place: Record = {"cluster": pool.cluster, "worker": first, "devices": devices}
            if others:
                place["others"] = {worker: len(choice.split[worker]) for worker in others}
            self._write(
                sweep, {"type": "start", "trial": trial.id, "attempt": trial.attempt + 1, **place}
            )
            self._book(sweep, trial, +1)
            pool.served[sweep.name] = next(self._turns)
            self._actions.append(m.Start(sweep.name, trial.id))
            self._afford(sweep)

    def _control(self, sweep: Sweep, event: m.Control) -> None:
        if event.verb == "pause" and sweep.state == "running":
            self._write(sweep, {"type": "intent", "intent": "paused", "reason": event.reason})
        elif event.verb == "cancel" and sweep.state in ("running", "paused"):
            self._write(sweep, {"type": "intent", "intent": "cancelled"})
            self._actions += [m.Kill(sweep.name, trial) for trial in sweep.running]
        elif event.verb == "resume":
            if event.max_gpu_hours is not None:
                self._write(sweep, {"type": "budget", "max_gpu_hours": event.max_gpu_hours})
            if spared := sorted(sweep.stops.keys() & event.spared):
                self._write(sweep, {"type": "revive", "configs": spared, "spared": True})
            if sweep.counts["cancelled"]:
                self._write(sweep, {"type": "requeue", "state": "cancelled"})
            self._run(sweep)
        elif event.verb == "probe":
            self._write(sweep, {"type": "intent", "intent": "running", "probing": True})
        elif event.verb == "retry" and sweep.failed:
            if stopped := sorted(sweep.stops.keys() & {t.config for t in sweep.failed.values()}):
                self._write(sweep, {"type": "revive", "configs": stopped})
            self._write(sweep, {"type": "requeue", "state": "failed"})
            self._run(sweep)

    def _extend(self, sweep: Sweep, event: m.Extend) -> None:
        configs = sweep.unknown(event.configs)
        known = set(sweep.seeds)
        seeds = [seed for seed in event.seeds if seed not in known]
        samples = {"samples": event.samples} if event.samples > sweep.samples else {}
        if not configs and not seeds and not samples:
            return
        held = sweep.state == "paused"
        added = {"grid": event.grid, "configs": configs, "seeds": seeds, **samples}
        self._write(sweep, {"type": "extend", **added})
        if not held:
            self._run(sweep)

    def _drawn(self, sweep: Sweep, event: m.Drawn) -> None:
        """The sweep may have been cancelled, or have met its target, while they were drawn."""
        if sweep.undrawn and sweep.intent != "cancelled":
            configs = sweep.unknown(event.configs)[: sweep.undrawn]
            last = {"last": True} if event.is_last else {}
            self._write(sweep, {"type": "draw", "configs": configs, **last})
            if last:
                text = f"The search found only {len(sweep.configs):,} different configurations."
                self._write(sweep, {"type": "note", "key": "draw", "level": "info", "text": text})

    def _run(self, sweep: Sweep) -> None:
        if sweep.intent != "running" or sweep.probing:
            self._write(sweep, {"type": "intent", "intent": "running"})
