"""The clusters and devices of a farm as the API shows them."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from typing import Any

from ...core.scheduling import scaling
from ...core.scheduling.pool import Pool
from ...core.sweep import WHOLE, Sweep
from ...spec.api.views import ClusterView, DeviceTrial, DeviceView
from ..cluster.busy_gpus import in_use
from ..cluster.cluster_records import Cluster
from ..cluster.controller import Controller
from ..runner import Runner
from .sweep_views import on_device

_RECENT = 120.0


def waiting_for(runner: Runner, name: str) -> str | None:
    """Why an open sweep is not going as fast as it could."""
    controller = runner.controller_of(name)
    sweep = controller.pool.sweeps[name]
    reason = runner.sweeps.trouble or _delay(controller) or _neighbours(controller, sweep)
    if reason is None and not sweep.running and controller.pool.usable():
        return "Waiting for its turn behind other trials."
    return reason if sweep.counts["queued"] or not controller.connected else runner.sweeps.trouble


def clusters(runner: Runner) -> list[ClusterView]:
    stopping, trouble = runner.clusters.stopping, runner.clusters.trouble
    return [
        *(
            cluster_view(controller)
            for controller in runner.controllers.values()
            if controller.cluster
        ),
        *(_view(each, state="stopping", reason=trouble.get(each.id)) for each in stopping.values()),
    ]


def cluster_view(controller: Controller) -> ClusterView:
    assert controller.cluster is not None
    pool, endpoint = controller.pool, controller.session.endpoint if controller.session else None
    waiting = "reconnecting" if controller.was_connected else "starting"
    return _view(
        controller.cluster,
        state="running" if controller.connected else waiting,
        reason=_delay(controller),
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
    for entry in runner.sweeps.entries.values():
        for trial in entry.sweep.running.values():
            for device in trial.placement.devices if trial.placement else ():
                trials[device].append(on_device(entry, trial))
                if entry.sweep.share < WHOLE:
                    fractions.add(device)
    views = (
        view
        for controller in runner.controllers.values()
        if controller.cluster is not None
        for view in controller.devices.views(controller.cluster.id, trials, fractions)
    )
    return list({view.id: view for view in views}.values())


def devices_of(runner: Runner, name: str) -> list[DeviceView]:
    """Those that run the trials of a sweep, and those that it would use but for somebody else."""
    controller = runner.controller_of(name) if name in runner.sweeps.entries else None
    held_up = controller is not None and _neighbours(controller, controller.pool.sweeps[name])
    awaited = (
        {d for w in controller.pool.usable() for d in w.taken} if controller and held_up else ()
    )
    return [
        view
        for view in devices(runner)
        if view.id in awaited or any(trial.sweep == name for trial in view.trials)
    ]


def is_progressing(runner: Runner) -> bool:
    """Whether a trial runs and has not stalled, or one has only just ended."""
    return time.time() - runner.sweeps.last_ended < _RECENT or any(
        runner.controller_of(name).connected and entry.sweep.running.keys() - entry.stalled.keys()
        for name, entry in runner.sweeps.entries.items()
    )


def _delay(controller: Controller) -> str | None:
    pool = controller.pool
    if not controller.connected:
        return controller.trouble or "Starting the cluster."
    return scaling.shortfall(pool, time.time()) if len(pool.usable()) < pool.requested else None


def _neighbours(controller: Controller, sweep: Sweep) -> str | None:
    pool, taken = controller.pool, controller.devices.taken()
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
        backend_title=profile.traits.title,
        single_host=profile.traits.single_host,
        kind=profile.kind,
        price_per_gpu_hour=profile.price_per_gpu_hour,
        **{**nothing, "stops_in": None, "dashboard": None, "connect": None, **fields},
    )
