"""Serves the caller of `gf.run`, whose call is a sweep of one trial that no list shows."""

import asyncio
import base64
import contextlib
import json
import math
from pathlib import Path
from typing import Any

from ..core.scheduling.pool import Pool
from ..core.scheduling.pool_events import KeepingEnded
from ..errors import GpuFarmError, NotFound
from ..spec.api.call_models import CallNews, Following, KeptWorkers, Position
from ..spec.api.views import OtherUsage
from ..spec.sweep_spec import ControlRequest
from ..store.trial_folder import TrialFolder, size_of
from . import clock
from .commands import Commands
from .farm import Farm
from .sweeps.open_sweeps import OpenSweep
from .usage_accounts import Spending

KEPT_CALLS = 5  # the newest stay in the home, for their logs and for `debug()`
_HOLD = 0.1  # seconds that an answer waits for the call to end
_PIECE = 1 << 20


class Calls:
    """The routes under `calls` ask this. `Commands.launch` starts a call, like any sweep."""

    def __init__(self, farm: Farm, commands: Commands) -> None:
        self._farm, self._commands = farm, commands
        self._deleting = asyncio.Lock()

    async def follow(self, name: str, request: Following) -> CallNews:
        entry, position = await self._entry(name), request.position
        self._farm.callers.expect(name, request.pid)
        (trial,) = entry.sweep.by_config()[0]
        folder = entry.folder.trial(trial.id)
        if entry.sweep.is_active and not _has_more(folder, position):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(entry.halting.wait(), _HOLD)
        # Look at the state before the files, so that the last answer has all of them.
        view, attempts, is_over = self._farm.view(entry), trial.attempt, not entry.sweep.is_active
        log, live, following = await asyncio.to_thread(_read, folder, position)
        is_read = following == position or not _has_more(folder, following)
        if is_read and position.attempt < attempts:
            following, is_read = Position(attempt=position.attempt + 1), False
        return CallNews(
            sweep=view,
            log=base64.b64encode(log).decode(),
            live=live,
            position=following,
            is_over=is_over and is_read,
        )

    async def leave(self, name: str) -> KeptWorkers:
        """Take note that the caller is done. Cancel the call if it is not, and delete old ones."""
        entry, runner = await self._entry(name), self._farm.runner
        if entry.sweep.state in ("running", "paused"):
            await self._commands.control(name, "cancel", ControlRequest())
        self._farm.callers.forget(name)
        is_open = name in runner.sweeps.entries
        kept = _kept(runner.controller_of(name).pool) if is_open else KeptWorkers()
        await self._delete_old()
        return kept

    def release(self) -> KeptWorkers:
        """Give back the workers that are kept for a next call."""
        runner, workers = self._farm.runner, 0
        for key, controller in runner.controllers.items():
            workers += _kept(controller.pool).workers
            runner.sweeps.handle(KeepingEnded(key))
        return KeptWorkers(workers=workers)

    async def usage(self, spending: Spending) -> list[OtherUsage]:
        """Add the calls that are still in the home to the time that no listed sweep shows."""
        whole = spending.model_copy(deep=True)
        for view in await self._farm.calls():
            whole.add_unlisted(view)
        return whole.other

    async def _entry(self, name: str) -> OpenSweep:
        entry = await self._farm.entry(name)
        if entry.gone or entry.sweep.spec.call is None:
            raise NotFound(f"There is no call '{name}'. It may have been deleted.")
        return entry

    async def _delete_old(self) -> None:
        farm = self._farm
        async with self._deleting:
            for view in (await farm.calls())[KEPT_CALLS:]:
                if view.name not in farm.callers and not view.counts.running:
                    with contextlib.suppress(GpuFarmError, OSError):
                        await self._commands.delete(view.name, wait=False)
                        farm.runner.accounts.keep_deleted(view)


def _kept(pool: Pool) -> KeptWorkers:
    workers, seconds = min(pool.kept, len(pool.usable())), pool.kept_until - clock.now()
    if not workers or seconds <= 0:
        return KeptWorkers()
    profile = pool.profile
    price = profile.price_per_gpu_hour if profile.traits.holds_idle_devices else None
    cost = price and price * workers * profile.slots * seconds / 3600
    return KeptWorkers(workers=workers, seconds=math.ceil(seconds), cost=cost)


def _paths(folder: TrialFolder, position: Position) -> tuple[Path, Path]:
    return folder.stream(position.attempt, "log"), folder.stream(position.attempt, "live")


def _has_more(folder: TrialFolder, position: Position) -> bool:
    log, live = _paths(folder, position)
    return size_of(log) > position.log or size_of(live) > position.live


def _read(folder: TrialFolder, position: Position) -> tuple[bytes, list[dict[str, Any]], Position]:
    """Read on from `position`. The log stops where a line of `live` is due that is still unread."""
    log_path, live_path = _paths(folder, position)
    log, lines, after = b"", [], position.model_copy()
    with contextlib.suppress(FileNotFoundError), open(log_path, "rb") as file:
        file.seek(position.log)
        log = file.read(_PIECE)
    with contextlib.suppress(FileNotFoundError), open(live_path, "rb") as file:
        file.seek(position.live)
        while (line := file.readline()).endswith(b"\n"):
            with contextlib.suppress(ValueError):  # a process was killed in the middle of a line
                found = json.loads(line)
                if after.live - position.live > _PIECE:
                    log = log[: max(0, found["at"] - position.log)]
                    break
                lines.append(found)
            after.live += len(line)
    after.log += len(log)
    return log, lines, after
