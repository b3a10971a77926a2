"""Keeping off the GPUs that others use. Only a worker of the local backend has neighbours."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass

from ..gpu.devices import Device
from ..gpu.gpu_lock import GpuLock
from ..gpu.occupants import TENANT, Occupant, occupants, user_name
from ..wire.outbox import Outbox
from ..wire.protocol import Body

Hold = Callable[[list[Device]], contextlib.AbstractAsyncContextManager[bool]]

_KEEP = 2.0  # the lock outlasts a trial, for the next one, and while NVML may still list the last
_QUIET = 5.0  # a GPU is free after this long unused, so not between two runs of somebody's loop
_TIMEOUT = 10.0  # with NVML


@dataclass
class _Seat:
    lock: GpuLock
    trials: int = 0
    letting_go: asyncio.TimerHandle | None = None
    user: str | None = None
    used_at: float = 0.0
    unexplained: bool = False  # whether NVML lists a pid that we do not see

    def note(self, user: str | None) -> None:
        if user is not None:
            self.user, self.used_at = user, time.monotonic()
        elif time.monotonic() - self.used_at > _QUIET:
            self.user = None

    def judge(self, found: list[Occupant], rival: str | None) -> None:
        seen = [occupant for occupant in found if occupant.user is not None]
        self.unexplained = len(seen) < len(found)
        # In a container, NVML knows our own trials by the pids that they have on the host.
        ours = self.lock.held or self.lock.held_by_sibling()
        others = seen if ours or rival else found
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        self.note(f"{others[0]}{more}" if others else rival and f"{rival} (a GPU Farm trial)")

    @property
    def settling(self) -> bool:
        """Whether a pid may be that of the trial that has just ended."""
        return self.unexplained and self.lock.held and not self.trials


class Neighbours:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._tenant = os.environ.get(TENANT, "")
        self._seats: dict[Device, _Seat] = {}

    async def look(self, gpus: Iterable[Device]) -> Body:
        """Look at these devices, and give the part of an event that says which are taken."""
        if not self._tenant:
            return {}
        seats = {gpu: self._seat(gpu) for gpu in gpus}

        def ask() -> list[tuple[list[Occupant], str | None]]:
            return [(occupants(gpu, self._tenant), _rival(seat)) for gpu, seat in seats.items()]

        with contextlib.suppress(TimeoutError):
            answers = await asyncio.wait_for(asyncio.to_thread(ask), _TIMEOUT)
            for seat, answer in zip(seats.values(), answers, strict=True):
                seat.judge(*answer)
        return self._news()

    @contextlib.asynccontextmanager
    async def hold(self, gpus: list[Device]) -> AsyncIterator[bool]:
        """Keep these devices for a trial. If that gives False, the server has been told why."""
        seats = [self._seat(gpu) for gpu in sorted(gpus, key=lambda gpu: gpu.id) if self._tenant]
        while seats:
            await self.look(gpus)
            if any(seat.user for seat in seats) or not any(seat.settling for seat in seats):
                break
            await asyncio.sleep(0.05)
        if any(seat.user for seat in seats) or not _lock_all(seats):
            self._outbox.put({"type": "taken", **self._news()})
            yield False
            return
        for seat in seats:
            seat.trials += 1
            if seat.letting_go is not None:
                seat.letting_go.cancel()
        try:
            yield True
        finally:
            for seat in seats:
                seat.trials -= 1
                if not seat.trials:
                    loop = asyncio.get_running_loop()
                    seat.letting_go = loop.call_later(_KEEP, seat.lock.release)

    def _seat(self, gpu: Device) -> _Seat:
        if gpu not in self._seats:
            self._seats[gpu] = _Seat(GpuLock(gpu.id, self._tenant))
        return self._seats[gpu]

    def _news(self) -> Body:
        return {"taken": {gpu.id: seat.user for gpu, seat in self._seats.items() if seat.user}}


def _rival(seat: _Seat) -> str | None:
    # While we hold it, a rival is only trying, and is about to step back.
    uid = None if seat.lock.held else seat.lock.rival()
    return None if uid is None else user_name(uid)


def _lock_all(seats: list[_Seat]) -> bool:
    """All or none. Everybody goes in the same order, so two never get half each."""
    wanted = [seat for seat in seats if not seat.lock.held]
    for seat in wanted:
        if not seat.lock.take():
            seat.note("another GPU Farm trial")
            for each in wanted:
                each.lock.release()
            return False
    return True
