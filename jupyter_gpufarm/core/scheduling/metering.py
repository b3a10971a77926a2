"""Works out how long a cluster's GPUs stood idle while no server was connected."""

from collections.abc import Iterable, Iterator, Mapping

from ..sweep import Sweep
from ..trial import Placement
from .pool import Pool

LONGEST_START = 600.0  # to boot a node and pull an image; a longer wait was one for a free GPU


def idle_while_away(pool: Pool, workers: Mapping[str, int], since: float, now: float) -> float:
    """Count the idle GPU-seconds. `workers` has the GPUs of each that there was at `since`.

    For a worker that has gone, assume that the relay released it: after `orphan_after` without
    the server, or at the end of its last trial if that is later.
    """
    grace = since + pool.profile.orphan_after
    until = {worker: now if worker in pool.workers else min(now, grace) for worker in workers}
    used = 0.0
    for placement, share, end in _attempts(pool.sweeps.values(), now):
        for worker, devices in placement.split().items() if end > since else ():
            if worker in until:
                until[worker] = max(until[worker], end)
                used += len(devices) * share * (end - max(since, placement.started))
    return max(0.0, sum(gpus * (until[worker] - since) for worker, gpus in workers.items()) - used)


def time_at_work(sweep: Sweep, since: float, now: float) -> float:
    """Count the seconds from `since` until a sweep's last attempt ended."""
    return max([0.0, *(end - since for _, _, end in _attempts([sweep], now))])


def _attempts(sweeps: Iterable[Sweep], now: float) -> Iterator[tuple[Placement, float, float]]:
    """Yield where each attempt ran, its share of each device, and when it ended."""
    for sweep in sweeps:
        devices = sweep.devices_per_trial
        for trial in sweep.trials.values():
            for past in trial.past:
                seconds = past.ending["seconds"]
                share = past.gpu_seconds / devices / seconds if seconds else 0
                yield past.placement, share, past.placement.started + seconds
            if trial.state == "running" and trial.placement:
                until = trial.placement.started + trial.placement.seconds(now)
                yield trial.placement, sweep.gpus_each / devices, until
