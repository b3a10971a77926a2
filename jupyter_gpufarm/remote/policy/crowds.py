"""Follows the trials that share GPUs under `gpus_per_trial="auto"`: who is where, and for how long.

Such a sweep books whole GPUs, and its trials on one of them are a crowd. So the number on a GPU
can change while they run, and no other sweep's trial meets one that has no cap on its memory.
"""

from dataclasses import dataclass
from typing import Literal

from ..job import GPU_FAULT

Place = tuple[str, str]  # a worker and one of its devices
Apart = Literal["gpu", "worker"]  # what a trial must have to itself

_HOST_MEMORY = ("out of memory", "/dev/shm out of memory", "SIGKILL")


def is_lack_of_memory(cause: str) -> bool:
    return cause in _HOST_MEMORY or cause.endswith("out of memory")


@dataclass(slots=True, eq=False)
class Seat:
    """One running attempt."""

    place: Place
    started: float
    is_solo: bool  # whether no other trial may join it
    least: int = 1  # the crowd to assume, if the others in it are not known
    most: int = 1  # the largest crowd that it has been in
    counted: float = 0.0  # the seconds of its run that `used` covers
    used: float = 0.0  # GPU-seconds: each second is split evenly among the crowd


class Crowds:
    """The running attempts of one sweep, in the engine or in the relay."""

    def __init__(self) -> None:
        self.seats: dict[str, Seat] = {}
        self.on: dict[Place, list[Seat]] = {}
        self.formed: dict[Place, float] = {}  # when each crowd got its first trial
        self.own_causes: set[str] = set()  # of the failures of trials that ran alone

    def join(self, name: str, seat: Seat) -> None:
        self._count(seat.place, seat.started)
        self.seats[name] = seat
        self.formed.setdefault(seat.place, seat.started)
        crowd = self.on.setdefault(seat.place, [])
        crowd.append(seat)
        for each in crowd:
            each.most = max(each.most, each.least, len(crowd))

    def leave(self, name: str, seconds: float) -> Seat:
        """End an attempt that ran for so long."""
        seat = self.seats.pop(name)
        self._count(seat.place, seat.started + seconds)
        if seat.counted > seconds:  # news of its end came after a later start
            seat.used, seat.counted = seat.used * seconds / seat.counted, seconds
        self.on[seat.place].remove(seat)
        if not self.on[seat.place]:
            del self.on[seat.place], self.formed[seat.place]
        return seat

    def used(self, now: float) -> float:
        """Count the GPU-seconds of the running attempts."""
        return sum(
            seat.used + max(0.0, now - seat.started - seat.counted) / len(crowd)
            for crowd in self.on.values()
            for seat in crowd
        )

    def with_room(self, per_gpu: int) -> list[Place]:
        """List the places that one more trial may join, the least crowded first."""
        places = (p for p, crowd in self.on.items() if len(crowd) < per_gpu)
        open_ = (place for place in places if not any(seat.is_solo for seat in self.on[place]))
        return sorted(open_, key=lambda place: len(self.on[place]))

    def excuse(self, name: str, cause: str) -> Apart | None:
        """Tell how a failed attempt is to go again at no cost, or None if the failure counts.

        Libraries word a lack of memory in many ways. So any failure in a crowd is excused, until
        a trial has failed the same way alone.
        """
        seat = self.seats[name]
        beside = (crowd for place, crowd in self.on.items() if place[0] == seat.place[0])
        if cause in _HOST_MEMORY and (seat.most > 1 or any(len(crowd) > 1 for crowd in beside)):
            return "worker"
        is_own = cause in self.own_causes and cause != GPU_FAULT and not is_lack_of_memory(cause)
        return "gpu" if seat.most > 1 and not is_own else None

    def _count(self, place: Place, now: float) -> None:
        crowd = self.on.get(place, [])
        for seat in crowd:
            seconds = max(0.0, now - seat.started - seat.counted)
            seat.counted += seconds
            seat.used += seconds / max(len(crowd), seat.least)
