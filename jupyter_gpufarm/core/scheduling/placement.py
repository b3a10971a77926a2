"""Chooses the next trial and its devices, for the engine's `Dispatch`."""

from collections import Counter
from typing import NamedTuple

from ..sweep import WHOLE, Sweep
from ..trial import Trial
from .pool import Pool, Worker

Bookings = Counter[str]  # the booked parts of each device, over all pools
Split = dict[str, list[str]]  # the devices of a trial, by worker


class Choice(NamedTuple):
    """A trial, and the free devices that it is to get."""

    sweep: Sweep
    trial: Trial
    split: Split


def choose(pool: Pool, bookings: Bookings, now: float) -> Choice | None:
    roomy = [w for w in pool.workers.values() if w.load < len(w.devices) * WHOLE and not w.leaving]
    if not roomy:
        return None
    # Busy workers first, so that the others stay idle and can be given back.
    roomy.sort(key=lambda worker: -worker.load)
    room = pool.room()
    kept: set[str] = set()  # the workers that a sweep earlier in turn waits for
    for sweep in pool.in_turn():
        trial = sweep.next_trial()
        assert trial is not None
        allowed = sweep.parts <= room
        hosts = [w for w in roomy if allowed and w.id not in kept and w.lasts_for(sweep, now)]
        if split := (_spread if sweep.spans_workers else _fit)(sweep, hosts, bookings):
            return Choice(sweep, trial, split)
        awaited = _awaited(sweep, [w for w in pool.usable() if w.id not in kept], bookings, now)
        if awaited and not allowed:
            return None  # smaller trials would starve it if they took what is left
        kept.update(worker.id for worker in awaited)
    return None


def _fit(sweep: Sweep, workers: list[Worker], bookings: Bookings) -> Split | None:
    for worker in workers:
        free = _free(worker, sweep, bookings)
        if len(free) >= sweep.devices_per_trial:
            return {worker.id: free[: sweep.devices_per_trial]}
    return None


def _spread(sweep: Sweep, workers: list[Worker], bookings: Bookings) -> Split | None:
    """Spread a trial over the fewest workers. Give it all devices or none, to avoid deadlock."""
    free: Split = {}
    seen: set[str] = set()  # two workers of one machine may show the same device
    for worker in workers:
        free[worker.id] = [d for d in _free(worker, sweep, bookings) if d not in seen]
        seen.update(free[worker.id])
    missing, split = sweep.devices_per_trial, {}
    if len(seen) < missing:
        return None
    while missing:
        enough = [name for name in free if len(free[name]) >= missing]
        # Take the largest workers first, and for the last part the smallest that is enough.
        name = (min if enough else max)(enough or list(free), key=lambda name: len(free[name]))
        split[name] = free.pop(name)[:missing]
        missing -= len(split[name])
    return split


def _awaited(sweep: Sweep, workers: list[Worker], bookings: Bookings, now: float) -> list[Worker]:
    """List the workers that no other sweep may fill until the next trial of `sweep` is placed."""
    if sweep.spans_workers:  # include those with little time left: once idle, they are replaced
        ours = {device for worker in workers for device in worker.ours()}
        return workers if len(ours) >= sweep.devices_per_trial else []
    workers = [worker for worker in workers if worker.lasts_for(sweep, now)]
    large_enough = [w for w in workers if len(w.ours()) >= sweep.devices_per_trial]
    large_enough.sort(key=lambda worker: sum(bookings[device] for device in worker.devices))
    return large_enough[:1]  # the one that is nearest to having room


def _free(worker: Worker, sweep: Sweep, bookings: Bookings) -> list[str]:
    """List the devices with room for a trial, the fullest first."""
    most = WHOLE - sweep.share
    free = [device for device in worker.ours() if bookings[device] <= most]
    return sorted(free, key=lambda device: -bookings[device])
