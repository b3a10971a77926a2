"""Keeps trials off GPUs that other people use. Only the local backend needs this."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

from ..gpu.devices import Device
from ..gpu.gpu_lock import GpuLock
from ..gpu.occupants import TENANT, Occupant, occupants, user_name
from ..wire.outbox import Outbox
from ..wire.protocol import Occupancy

_KEEP = 2.0  # keep the lock after a trial: the next may follow, and NVML may still list the last
_QUIET = 5.0  # seconds unused before a GPU is free; somebody's loop may be between two runs
_TIMEOUT = 10.0  # with NVML


@dataclass
class _GpuUse:
    """What is known of who uses one GPU."""

    lock: GpuLock
    trials: int = 0
    release_timer: asyncio.TimerHandle | None = None
    user: str | None = None
    used_at: float = 0.0
    unexplained: bool = False  # whether NVML lists a pid that we do not see

    def note(self, user: str | None) -> None:
        if user is not None:
            self.user, self.used_at = user, time.monotonic()
        elif time.monotonic() - self.used_at > _QUIET:
            self.user = None

    def update(self, found: list[Occupant], rival: str | None) -> None:
        seen = [occupant for occupant in found if occupant.user is not None]
        self.unexplained = len(seen) < len(found)
        # In a container, NVML knows our own trials by the pids that they have on the host.
        ours = self.lock.held or self.lock.held_by_sibling()
        others = seen if ours or rival else found
        more = f" and {len(others) - 1} more" if len(others) > 1 else ""
        self.note(f"{others[0]}{more}" if others else rival and f"{rival} (a GPU Farm trial)")

    @property
    def is_unclear(self) -> bool:
        """Whether an unknown pid may be that of the trial that has just ended."""
        return self.unexplained and self.lock.held and not self.trials


class SharedGpus:
    """Watches who else uses a worker's GPUs, and locks them while a trial runs."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._tenant = os.environ.get(TENANT, "")
        self._uses: dict[Device, _GpuUse] = {}

    async def look(self, gpus: Iterable[Device]) -> Occupancy:
        """Check these devices now, and return all those that are taken."""
        if not self._tenant:
            return {}
        uses = {gpu: self._use_of(gpu) for gpu in gpus}

        def ask() -> list[tuple[list[Occupant], str | None]]:
            return [(occupants(gpu, self._tenant), _rival(use)) for gpu, use in uses.items()]

        with contextlib.suppress(TimeoutError):
            answers = await asyncio.wait_for(asyncio.to_thread(ask), _TIMEOUT)
            for use, answer in zip(uses.values(), answers, strict=True):
                use.update(*answer)
        return {"taken": self._taken()}

    @contextlib.asynccontextmanager
    async def hold(self, gpus: list[Device]) -> AsyncIterator[bool]:
        """Lock these devices for a trial. If one is taken, tell the server and yield False."""
        uses = [self._use_of(gpu) for gpu in sorted(gpus, key=lambda gpu: gpu.id) if self._tenant]
        while uses:
            await self.look(gpus)
            if any(use.user for use in uses) or not any(use.is_unclear for use in uses):
                break
            await asyncio.sleep(0.05)
        if any(use.user for use in uses) or not _lock_all(uses):
            self._outbox.put({"type": "taken", "taken": self._taken()})
            yield False
            return
        for use in uses:
            use.trials += 1
            if use.release_timer is not None:
                use.release_timer.cancel()
        try:
            yield True
        finally:
            for use in uses:
                use.trials -= 1
                if not use.trials:
                    loop = asyncio.get_running_loop()
                    use.release_timer = loop.call_later(_KEEP, use.lock.release)

    def _use_of(self, gpu: Device) -> _GpuUse:
        if gpu not in self._uses:
            self._uses[gpu] = _GpuUse(GpuLock(gpu.id, self._tenant))
        return self._uses[gpu]

    def _taken(self) -> dict[str, str]:
        return {gpu.id: use.user for gpu, use in self._uses.items() if use.user}


def _rival(use: _GpuUse) -> str | None:
    # While we hold it, a rival is only trying, and is about to step back.
    uid = None if use.lock.held else use.lock.rival()
    return None if uid is None else user_name(uid)


def _lock_all(uses: list[_GpuUse]) -> bool:
    """Take all the locks or none. Everybody goes in one order, so two never get half each."""
    wanted = [use for use in uses if not use.lock.held]
    for use in wanted:
        if not use.lock.take():
            use.note("another GPU Farm trial")
            for each in wanted:
                each.lock.release()
            return False
    return True
