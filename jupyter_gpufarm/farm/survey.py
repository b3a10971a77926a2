"""The clusters and devices of a farm as the API shows them."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from typing import Any

from ..core import scaling
from ..core.pool import Pool
from ..core.sweep import WHOLE, Sweep
from ..spec.views import ClusterView, DeviceTrial, DeviceView
from .clusters import Cluster
from .describing import on_device
from .keeper import Keeper
from .neighbours import in_use
from .runner import Runner

_RECENT = 120.0


def waiting_for(runner: Runner, name: str) -> str | None:
    """Why an open sweep is not going as fast as it could."""
    keeper = runner.keeper_of(name)
    sweep = keeper.pool.sweeps[name]
    reason = runner.ledger.trouble or _delay(keeper) or _neighbours(keeper, sweep)
    if reason is None and not sweep.running and keeper.pool.usable():
        return "Waiting for its turn behind other trials."
    return reason if sweep.counts["queued"] or not keeper.connected else runner.ledger.trouble


def clusters(runner: Runner) -> list[ClusterView]:
    stopping, trouble = runner.clusters.stopping, runner.clusters.trouble
    return [
        *(cluster_view(keeper) for keeper in runner.keepers.values() if keeper.cluster),
        *(_view(each, state="stopping", reason=trouble.get(each.id)) for each in stopping.values()),
    ]


def cluster_view(keeper: Keeper) -> ClusterView:
    assert keeper.cluster is not None
    pool, endpoint = keeper.pool, keeper.attachment.endpoint if keeper.attachment else None
    waiting = "reconnecting" if keeper.was_connected else "starting"
    return _view(
        keeper.cluster,
        state="running" if keeper.connected else waiting,
        reason=_delay(keeper),
        workers_ready=len(pool.usable()),
        workers_requested=pool.requested or scaling.wanted(pool),
        reserved=pool.reserved,
        stops_in=_stops_in(pool),
        dashboard=endpoint and endpoint.dashboard,
        connect=endpoint and endpoint.connect,
    )


def devices(runner: Runner) -> list[DeviceView]:
    trials: defaultdict[str, list[DeviceTrial]] = defaultdict(list)
    fractions: set[str] = set()
    for entry in runner.ledger.entries.values():
        for trial in entry.sweep.running.values():
            for device in trial.placement.devices if trial.placement else ():
                trials[device].append(on_device(entry, trial))
                if entry.sweep.share < WHOLE:
                    fractions.add(device)
    views = (
        view
        for keeper in runner.keepers.values()
        if keeper.cluster is not None
        for view in keeper.board.views(keeper.cluster.id, trials, fractions)
    )
    return list({view.id: view for view in views}.values())


def devices_of(runner: Runner, name: str) -> list[DeviceView]:
    """Those that run the trials of a sweep, and those that it would use but for somebody else."""
    keeper = runner.keeper_of(name) if name in runner.ledger.entries else None
    held_up = keeper is not None and _neighbours(keeper, keeper.pool.sweeps[name])
    awaited = {d for w in keeper.pool.usable() for d in w.taken} if keeper and held_up else ()
    return [
        view
        for view in devices(runner)
        if view.id in awaited or any(trial.sweep == name for trial in view.trials)
    ]


def is_progressing(runner: Runner) -> bool:
    """Whether a trial runs and has not stalled, or one has only just ended."""
    return time.time() - runner.ledger.last_ended < _RECENT or any(
        runner.keeper_of(name).connected and entry.sweep.running.keys() - entry.stalled.keys()
        for name, entry in runner.ledger.entries.items()
    )


def _delay(keeper: Keeper) -> str | None:
    pool = keeper.pool
    if not keeper.connected:
        return keeper.trouble or "Starting the cluster."
    return scaling.shortfall(pool, time.time()) if len(pool.usable()) < pool.requested else None


def _neighbours(keeper: Keeper, sweep: Sweep) -> str | None:
    pool, taken = keeper.pool, keeper.board.taken()
    room = pool.profile.max_gpus * WHOLE - pool.booked() if pool.profile.max_gpus else math.inf
    may_grow = sweep.parts <= min(room, pool.limit(sweep) - len(sweep.running) * sweep.parts)
    return in_use(taken) if taken and may_grow and sweep.next_trial() is not None else None


def _stops_in(pool: Pool) -> float | None:
    if pool.unneeded_since is not None:
        return max(0, round(pool.unneeded_since + pool.profile.linger - time.time()))
    if pool.reserved and pool.usable() and not pool.booked():
        return round(pool.used_at + pool.idle_limit + pool.profile.linger - time.time())
    return None


def _view(cluster: Cluster, **fields: Any) -> ClusterView:
    profile = cluster.profile
    nothing = dict.fromkeys(("workers_ready", "workers_requested", "reserved"), 0)
    return ClusterView(
        id=cluster.id,
        profile=profile.name,
        backend=profile.backend,
        kind=profile.kind,
        price_per_gpu_hour=profile.price_per_gpu_hour,
        **{**nothing, "stops_in": None, "dashboard": None, "connect": None, **fields},
    )
