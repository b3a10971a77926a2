"""The workers of one profile, and the sweeps that share them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ...spec.profile import DEFAULT_MAX_GPUS, Profile
from ..sweep import WHOLE, Sweep

_LONGER = 1.1  # than the longest attempt so far, which the next may be
_START_AND_END = 15.0  # seconds
_NEW = 0.9  # of its lifetime is left
_WORTH_STARTING = 0.5  # the same, for a trial that can go on elsewhere


@dataclass
class Worker:
    id: str
    devices: list[str]  # those that can take a trial
    idle_since: float
    load: int = 0  # the parts of devices that trials have booked on it
    problem: str | None = None  # why it can never run a trial
    leaving: bool = False
    taken: frozenset[str] = frozenset()  # the devices on which somebody else computes
    expires: float = math.inf  # when a batch system will end it
    lifetime: float = math.inf  # how long it had when it joined

    @property
    def usable(self) -> bool:
        return bool(self.devices) and not self.leaving

    def ours(self) -> list[str]:
        return [device for device in self.devices if device not in self.taken]

    def lasts_for(self, sweep: Sweep, now: float) -> bool:
        """Whether a trial would end in time here. A new worker is as good as any can be."""
        needed = sweep.longest * _LONGER + _START_AND_END
        enough = self.lifetime * (_WORTH_STARTING if sweep.saves_checkpoints else _NEW)
        return self.expires - now >= min(needed, enough)


@dataclass
class Pool:
    profile: Profile
    sweeps: dict[str, Sweep] = field(default_factory=dict)
    served: dict[str, int] = field(default_factory=dict)  # the turn at which each last got a device
    cluster: str | None = None
    workers: dict[str, Worker] = field(default_factory=dict)
    requested: int = 0
    ceiling: int | None = None  # the most workers worth asking this cluster for
    problem: str | None = None  # of the last worker that could not be used
    asked_at: float | None = None  # since when workers are awaited
    empty_since: float | None = None  # since when work has waited with too few workers to start
    stranded: float = 0  # for how long workers have stood idle as only a part of a trial's
    decided_at: float | None = None
    unneeded_since: float | None = None
    reserved: int = 0  # workers that the user wants whatever the queue needs,
    idle_limit: float = 0  # until they have had no trial or Dask task for this long
    used_at: float = 0

    @property
    def linger(self) -> float:
        """How long an idle worker is kept. A budget that is nearly spent cannot pay for that."""
        return 0 if any(s.budget.is_tight for s in self.sweeps.values()) else self.profile.linger

    def usable(self) -> list[Worker]:
        return [worker for worker in self.workers.values() if worker.usable]

    def in_turn(self) -> list[Sweep]:
        """The sweeps that may start a trial: first what holds least, or has waited longest."""
        able = [
            sweep
            for sweep in self.sweeps.values()
            if sweep.next_trial() is not None
            and (len(sweep.running) + 1) * sweep.parts <= self.limit(sweep)
        ]
        return sorted(able, key=lambda s: (len(s.running) * s.parts, self.served.get(s.name, -1)))

    def fits(self, sweep: Sweep) -> bool:
        """Whether the workers that are here could hold a trial of it, once they are idle."""
        workers = (worker for worker in self.workers.values() if not worker.leaving)
        if sweep.spans_workers:
            return len({d for w in workers for d in w.devices}) >= sweep.devices_per_trial
        return any(len(worker.devices) >= sweep.devices_per_trial for worker in workers)

    def limit(self, sweep: Sweep) -> int:
        """The most parts of devices that `sweep` may hold."""
        return max(self.most_devices(sweep.spec.options.max_gpus) * WHOLE, sweep.parts)

    def most_devices(self, max_gpus: int | None) -> int:
        """What a sweep with this `max_gpus` may hold."""
        slots, limits = self.profile.slots, [max_gpus, self.profile.max_gpus]
        limits.append(slots if self.profile.traits.single_host else None)
        return min(filter(None, limits), default=max(DEFAULT_MAX_GPUS, slots))

    def most_workers(self) -> float:
        if self.profile.traits.single_host:
            return 1
        gpus = self.profile.max_gpus
        return max(1, gpus // self.profile.slots) if gpus else math.inf

    def booked(self) -> int:
        return sum(len(sweep.running) * sweep.parts for sweep in self.sweeps.values())
