"""Feeding the core's rules what they cannot get themselves: curves, draws and the time."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from ...core import messages as m
from ...core.rules import searching
from ...core.statistics import ranking
from ...core.trial import finite
from ...errors import GpuFarmError
from ...spec.planning import sampling
from ...store.lease import LeaseLost
from ..cluster.controller import Controller
from .open_sweep import OpenSweep

log = logging.getLogger(__name__)
_TICK = 0.1
_GROWTH = 1.05  # a file of reports is read again once it has grown so much


class _Reading(NamedTuple):
    trial: str
    attempt: int
    is_whole: bool


class RuleInputs:
    """For one open sweep."""

    def __init__(self, controller: Controller, entry: OpenSweep) -> None:
        self._controller, self._entry, self._sweep = controller, entry, entry.sweep
        self._sizes: dict[_Reading, int] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.start()

    def start(self) -> None:
        """Each has a task of its own, so that a slow draw cannot let a budget be passed."""
        sweep = self._sweep
        for step, needed in (
            (self._account, sweep.budget.hours),
            (self._read_curves, sweep.spec.options.early_stop),
            (self._draw, sweep.samples),
        ):
            if needed and step.__name__ not in self._tasks:
                self._tasks[step.__name__] = asyncio.create_task(self._repeat(step))
        if len(sweep.seeds) > 1 and "preload" not in self._tasks:
            self._tasks["preload"] = asyncio.create_task(self._preload())

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _repeat(self, step: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(_TICK)
            try:
                await step()
            except LeaseLost:
                return
            except OSError:
                await asyncio.sleep(1)  # the ledger keeps what it could not write
            except Exception as error:
                if not isinstance(error, GpuFarmError):
                    log.exception("RuleInputs sweep %s", self._sweep.name)
                with contextlib.suppress(LeaseLost, OSError):
                    self._controller.tell(
                        m.Control(self._sweep.name, "pause", f"It cannot go on: {error}")
                    )
                await asyncio.sleep(2)

    async def _preload(self) -> None:
        """Spare the first ranking its imports. Not at once: a starting cluster needs the CPU."""
        while not self._sweep.counts["done"]:
            await asyncio.sleep(_TICK)
        await asyncio.to_thread(ranking.preload)

    async def _account(self) -> None:
        # Until the cluster has been heard, trials that seem to run may have ended long ago.
        if self._controller.connected or not self._sweep.running:
            self._controller.tell(m.Idled(self._sweep.name, self._entry.idle_seconds))

    async def _draw(self) -> None:
        sweep = self._sweep
        if count := searching.wanted(self._controller.pool, sweep):
            asked = sweep.grid, sweep.spec.options, sweep.samples, searching.told(sweep), count
            configs = await asyncio.to_thread(sampling.draw, *asked)
            self._controller.tell(m.Drawn(sweep.name, configs, is_last=len(configs) < count))

    async def _read_curves(self) -> None:
        sweep, rungs = self._sweep, self._sweep.rungs
        if rungs.after is None and not rungs.unread:
            return  # the checks come from the first whole curve
        trials = [*sweep.running.values(), *(sweep.trials[trial] for trial in rungs.unread)]
        wanted = [_Reading(t.id, t.attempt, t.state == "done") for t in trials]
        sizes = {} if rungs.after is None else self._sizes
        if wanted and (curves := await asyncio.to_thread(self._curves, wanted, sizes)):
            self._controller.tell(m.Reported(sweep.name, curves))

    def _curves(self, wanted: list[_Reading], sizes: dict[_Reading, int]) -> list[m.Curve]:
        metric, curves = self._sweep.spec.options.metric, []
        for gone in sizes.keys() - wanted:
            del sizes[gone]
        for reading in wanted:
            folder = self._entry.folder.trial(reading.trial)
            path = folder.stream(reading.attempt, "reports")
            size = path.stat().st_size if path.exists() else 0
            if reading.is_whole or size > sizes.get(reading, 0) * _GROWTH:
                sizes[reading] = size
                reports = folder.reports(reading.attempt)
                values = [finite(found[metric]) for _, _, found in reports if metric in found]
                curves.append(m.Curve(*reading, values))
        return curves
