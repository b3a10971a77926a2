"""Adds our gauges to Jupyter's own /metrics. docs/cost.md lists them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

# The totals are gauges too: they fall when a sweep's folder is removed by hand, and Prometheus
# would take that for a counter's restart.
_METRICS = {
    "held_seconds": ("Device time held: used, starting or idle.", ["profile", "kind"]),
    "used_seconds": ("Device time that trials had.", ["profile", "kind"]),
    "cost": ("Of the held time, at the profile's price.", ["profile", "kind"]),
    "devices": ("Devices of running clusters.", ["profile", "kind", "state"]),
    "workers": ("Workers that are ready, and that were asked for.", ["profile", "state"]),
    "sweeps": ("Stored sweeps.", ["profile", "state"]),
    "trials": ("Trials of stored sweeps.", ["profile", "state"]),
}


class Metrics(Collector):
    """Gives the figures that the farm last sent, since a scrape must not block Jupyter's loop."""

    def __init__(self) -> None:
        self.figures: list[Any] = []

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, (text, labels) in _METRICS.items():
            family = GaugeMetricFamily(f"gpufarm_{name}", text, labels=labels)
            for metric, values, value in self.figures:
                if metric == name:
                    family.add_metric(values, value)
            if family.samples:
                yield family
