"""Decides when a trial's devices may go to the next trial while its outputs are still here."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..wire.protocol import Order

MOST_WAITING = 4  # trials for each place on a device; so much work is lost with the worker


class _Outputs(NamedTuple):
    """What one attempt has yet to send."""

    order: Order
    size: int
    free_devices: Callable[[], None]


class Outgoing:
    """Bounds the outputs that wait on a worker. A trial beyond the bound keeps its devices."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._freed: dict[str, _Outputs] = {}  # by attempt
        self._holding: dict[str, _Outputs] = {}

    def add(self, order: Order, size: int, free_devices: Callable[[], None]) -> None:
        """Call `free_devices` as soon as the worker has room for further trials, if ever."""
        self._holding[order["key"]] = _Outputs(order, size, free_devices)
        self._review()

    def keep_devices(self, key: str) -> None:
        """Call this as an attempt ends: it is too late to free them before that."""
        self._holding.pop(key, None)

    def remove(self, key: str) -> None:
        """Call this once an attempt's files have left the disk."""
        if self._freed.pop(key, None):
            self._review()

    def _review(self) -> None:
        for key, outputs in list(self._holding.items()):
            if self._has_room(outputs):
                self._freed[key] = self._holding.pop(key)
                outputs.free_devices()

    def _has_room(self, new: _Outputs) -> bool:
        waiting, devices = [new, *self._freed.values()], set(new.order["devices"])
        here = (each.order for each in waiting if not devices.isdisjoint(each.order["devices"]))
        if sum(order["gpu_share"] for order in here) > MOST_WAITING + 1e-9:
            return False
        # The next trials will write about as much again, and need room to do that.
        return 2 * sum(each.size for each in waiting) <= shutil.disk_usage(self._folder).free
