"""Tracks what the devices of one cluster are doing now."""

import itertools
import time
from collections import deque
from collections.abc import Container
from dataclasses import dataclass, field

from ...remote.gpu.devices import Reading
from ...remote.wire.naming import device_ids
from ...remote.wire.protocol import Joined, Sample
from ...spec.api.views import DeviceTrial, DeviceView
from ...spec.profile import Profile

_FRESH = 5.0  # an older reading is not shown
_FIGURES = ("utilization", "memory_used", "memory_total", "power", "power_limit", "temperature")


@dataclass
class _Device:
    """One GPU or CPU slot, with its newest reading."""

    number: int
    name: str  # in its label
    model: str | None
    host: str
    workers: set[str] = field(default_factory=set)  # several may see the same GPU
    reading: Reading = field(default_factory=Reading)
    read_at: float = 0.0
    taken_by: str | None = None
    busy_at: float = field(default_factory=time.monotonic)
    history: deque[float | None] = field(default_factory=lambda: deque(maxlen=60))


class DeviceStatus:
    """The session fills it from events, and the views read it."""

    def __init__(self, profile: Profile) -> None:
        self.pythons: dict[str, str] = {}  # the version on each worker
        self._profile = profile
        self._devices: dict[str, _Device] = {}

    def join(self, joined: Joined) -> list[str]:
        """Add a worker, and return the ids of its devices."""
        worker = joined["worker"]
        if "python" not in joined:
            return []
        self.pythons[worker] = joined["python"]
        names = device_ids(joined, self._profile.slots if self._profile.kind == "cpu" else None)
        models = {gpu["id"]: gpu["model"] for gpu in joined["gpus"]}
        # On this machine, users know the GPUs by the numbers that nvidia-smi shows.
        own = joined["gpus"] if self._profile.traits.single_host else ()
        known_as = {gpu["id"]: gpu["number"] for gpu in own}
        for name in names:
            if name not in self._devices:
                taken = {device.number for device in self._devices.values()}
                number = next(n for n in itertools.count() if n not in taken)
                self._devices[name] = _Device(
                    number, known_as.get(name) or str(number), models.get(name), joined["host"]
                )
            self._devices[name].workers.add(worker)
        return names

    def describe(self, name: str) -> str:
        """Name a device so that an admin can find it after its worker has gone."""
        device = self._devices[name]
        place = f"{self._label(device)} on {device.host}"
        return f"{place} ({name})" if self._profile.kind == "gpu" else place

    def leave(self, worker: str) -> None:
        self.pythons.pop(worker, None)
        for device in self._devices.values():
            device.workers.discard(worker)
        self._devices = {name: d for name, d in self._devices.items() if d.workers}

    def read(self, sample: Sample) -> list[str]:
        """Keep a worker's readings, and return the devices that its driver has lost."""
        readings = {name: Reading(**fields) for name, fields in sample["readings"].items()}
        unread = Reading(utilization=0 if self._profile.kind == "cpu" else None)
        for name, device in self._devices.items():
            if sample["worker"] == min(device.workers):  # one speaks for a GPU that several see
                device.reading = readings.get(name, unread)
                device.read_at = time.monotonic() - sample["age"]
                device.history.append(device.reading.utilization)
        return [name for name, reading in readings.items() if reading.lost]

    def mark_taken(self, worker: str, users: dict[str, str]) -> None:
        for name, device in self._devices.items():
            if worker in device.workers:
                device.taken_by = users.get(name)

    def taken(self) -> dict[str, str]:
        """Tell who else computes on each device, by the device's label."""
        return {self._label(d): d.taken_by for d in self._devices.values() if d.taken_by}

    def mark_busy(self, booked: Container[str]) -> None:
        for name, device in self._devices.items():
            if name in booked:
                device.busy_at = time.monotonic()

    def __len__(self) -> int:
        return len(self._devices)

    def views(
        self, cluster: str, trials: dict[str, list[DeviceTrial]], fractions: Container[str]
    ) -> list[DeviceView]:
        """Describe the devices. `fractions` are those of which some trial has only a part."""
        kind = self._profile.kind
        views, now, paid = [], time.monotonic(), self._profile.traits.holds_idle_devices
        for name, device in sorted(self._devices.items(), key=lambda item: item[1].number):
            fresh = now - device.read_at < _FRESH
            views.append(
                DeviceView(
                    id=name,
                    kind=kind,
                    label=self._label(device),
                    model=device.model,
                    host=device.host,
                    cluster=cluster,
                    lost=device.reading.lost,
                    idle_seconds=round(now - device.busy_at)
                    if paid and name not in trials
                    else None,
                    history=list(device.history),
                    trials=trials.get(name, []),
                    taken_by=device.taken_by,
                    shared=kind == "gpu"
                    and name in trials
                    and (name in fractions or device.taken_by is not None),
                    **{key: getattr(device.reading, key) if fresh else None for key in _FIGURES},
                )
            )
        return views

    def _label(self, device: _Device) -> str:
        return f"{'GPU' if self._profile.kind == 'gpu' else 'CPU slot'} {device.name}"
