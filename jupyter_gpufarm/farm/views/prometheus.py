"""Sums up the farm by profile, for Prometheus. It reads nothing from the disk."""

from collections import defaultdict

from ...errors import Conflict
from ..farm import Farm
from . import cluster_views

# A metric of `server.prometheus_metrics`, its labels and its value.
Figure = tuple[str, list[str], float]


def figures(farm: Farm) -> list[Figure]:
    try:
        runner = farm.runner
    except Conflict:
        return []  # the owner has them, and a sum over servers must not count them twice
    sums: defaultdict[tuple[str, ...], float] = defaultdict(float)
    open_ = {name: farm.view(entry) for name, entry in runner.sweeps.entries.items()}
    sweeps = list({**farm.stored.views, **open_}.values())
    for view in sweeps:
        sums["sweeps", view.profile, view.state] += 1
        for state, count in vars(view.counts).items():  # quicker than `model_dump`
            if state != "total":
                sums["trials", view.profile, state] += count
    spent = [(view.profile, view.kind, view.usage) for view in sweeps]
    spent += [(line.profile, line.kind, line.usage) for line in runner.accounts.spending.other]
    for profile, kind, usage in spent:
        sums["held_seconds", profile, kind] += usage.held_hours * 3600
        sums["used_seconds", profile, kind] += usage.used_hours * 3600
        if usage.cost is not None:
            sums["cost", profile, kind] += usage.cost
    devices = cluster_views.devices(runner)
    for cluster in cluster_views.clusters(runner):
        sums["workers", cluster.profile, "ready"] += cluster.workers_ready
        sums["workers", cluster.profile, "requested"] += cluster.workers_requested
        busy = [bool(device.trials) for device in devices if device.cluster == cluster.id]
        sums["devices", cluster.profile, cluster.kind, "busy"] += sum(busy)
        sums["devices", cluster.profile, cluster.kind, "idle"] += len(busy) - sum(busy)
    return [(name, labels, value) for (name, *labels), value in sums.items()]
