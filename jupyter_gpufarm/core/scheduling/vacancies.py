"""Tells which of a worker's devices have room, given the bookings of all pools."""

from collections import Counter
from collections.abc import Mapping, Set
from typing import NamedTuple

from ...remote.policy.room import with_room
from ...remote.wire.naming import are_apart
from ..sweep import WHOLE
from .pool import Pool, Worker

Bookings = Counter[str]  # the booked parts of each device, over all pools


class Vacancies(NamedTuple):
    """Workers that see the same GPU share its room, unless each was granted a time slice of it."""

    bookings: Bookings
    pools: Mapping[str, Pool]

    def booked(self, worker: Worker, device: str) -> int:
        """Count the parts of a device that this worker cannot give to a trial."""
        parts = self.bookings[device]
        if parts == worker.booked[device] or device in worker.exclusive:
            return parts
        others = (other for pool in self.pools.values() for other in pool.workers.values())
        return parts - sum(o.booked[device] for o in others if are_apart(worker.owner, o.owner))

    def free(self, worker: Worker, avoided: Set[str], share: int, most: float) -> list[str]:
        """List the devices with room for `share`, within the limit `most`."""
        booked = {device: self.booked(worker, device) for device in worker.ours(avoided)}
        return with_room(booked, worker.exclusive, share, most, WHOLE)
