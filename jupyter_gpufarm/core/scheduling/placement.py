"""Chooses the next trial and its devices, for the engine's `Dispatch`."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...remote.policy.failure_watch import PROBES_WEIGHED
from ..sweep import WHOLE, Sweep
from ..trial import Trial
from .pool import Pool, Worker

Bookings = Counter[str]  # the booked parts of each device, over all pools
Split = dict[str, list[str]]  # the devices of a trial, by worker
Offers = Iterable[tuple[str, list[str]]]  # workers, each with its free devices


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
    # The workers that a trial has to itself, and those that one earlier in turn waits for.
    kept = {worker for sweep in pool.sweeps.values() for worker in sweep.kept_workers}
    for sweep in pool.in_turn():
        allowed = sweep.parts <= room
        hosts = [worker for worker in roomy if allowed and worker.lasts_for(sweep, now)]
        for trial in _candidates(sweep):
            avoided, is_alone = pool.avoided(sweep, trial.id), trial.must_run_alone
            open_ = (w for w in hosts if w.id not in kept and not (is_alone and _is_busy(pool, w)))
            free = ((w.id, _free(w.ours(avoided), sweep, bookings)) for w in open_)
            if split := (_spread if sweep.spans_workers else _fit)(sweep, free):
                return Choice(sweep, trial, split)
            others = [worker for worker in pool.usable() if worker.id not in kept]
            awaited = _awaited(sweep, others, avoided, bookings, now)
            if awaited and not allowed:
                return None  # smaller trials would starve it if they took what is left
            kept.update(worker.id for worker in awaited)
            if not is_alone and not sweep.watch.has_failed_before(trial.id):
                break  # the trials after it would find no place either
    return None


def _is_busy(pool: Pool, worker: Worker) -> bool:
    return bool(worker.load) or worker.id in pool.senders()


def _candidates(sweep: Sweep) -> Iterator[Trial]:
    """Yield the queued trials in order. If the sweep is in doubt, a probe goes first."""
    if sweep.watch.wants_canary:
        yield from filter(None, [sweep.next_canary()])
        return
    if sweep.watch.in_doubt:
        spread = range(len(sweep.rows) - 1, -1, -1 - len(sweep.rows) // PROBES_WEIGHED)
        configs = (*spread, *itertools.islice(sweep.watch.worked, PROBES_WEIGHED))
        queued = {t.config: t for c in configs for t in sweep.rows[c][::-1] if t.state == "queued"}
        if queued:
            yield queued[sweep.watch.probe({config: sweep.configs[config] for config in queued})]
    yield from sweep.in_queue()


def _fit(sweep: Sweep, offers: Offers) -> Split | None:
    for worker, free in offers:
        if len(free) >= sweep.devices_per_trial:
            return {worker: free[: sweep.devices_per_trial]}
    return None


def _spread(sweep: Sweep, offers: Offers) -> Split | None:
    """Spread a trial over the fewest workers. Give it all devices or none, to avoid deadlock."""
    free: Split = {}
    seen: set[str] = set()  # two workers of one machine may show the same device
    for worker, devices in offers:
        free[worker] = [device for device in devices if device not in seen]
        seen.update(devices)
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


def _awaited(
    sweep: Sweep, workers: list[Worker], avoided: set[str], bookings: Bookings, now: float
) -> list[Worker]:
    """List the workers that no other sweep may fill until the next trial of `sweep` is placed."""
    if sweep.spans_workers:  # include those with little time left: once idle, they are replaced
        ours = {device for worker in workers for device in worker.ours(avoided)}
        return workers if len(ours) >= sweep.devices_per_trial else []
    workers = [worker for worker in workers if worker.lasts_for(sweep, now)]
    large_enough = [w for w in workers if len(w.ours(avoided)) >= sweep.devices_per_trial]
    large_enough.sort(key=lambda worker: sum(bookings[device] for device in worker.devices))
    return large_enough[:1]  # the one that is nearest to having room


def _free(devices: list[str], sweep: Sweep, bookings: Bookings) -> list[str]:
    """List the devices with room for a trial, the fullest first."""
    most = WHOLE - sweep.share
    free = [device for device in devices if bookings[device] <= most]
    return sorted(free, key=lambda device: -bookings[device])
