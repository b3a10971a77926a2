"""Gives the engine what it cannot get without I/O: curves, a search's draws and the time."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable

from ...core import messages as m
from ...core.rules import searching
from ...core.rules.registry import rules_of
from ...core.rules.rule import Reading
from ...core.statistics import ranking
from ...core.trial import finite
from ...errors import GpuFarmError
from ...spec.planning import sampling
from ...store.lease import LeaseLost
from ..cluster.controller import Controller
from .open_sweeps import OpenSweep

log = logging.getLogger(__name__)
_TICK = 0.1
_GROWTH = 1.05  # a file of reports is read again once it has grown so much


class RuleInputs:
    """Runs the background tasks of one open sweep. The runner starts and closes it."""

    def __init__(self, controller: Controller, entry: OpenSweep) -> None:
        self._controller, self._entry, self._sweep = controller, entry, entry.sweep
        self._sizes: dict[Reading, int] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.start()

    def start(self) -> None:
        """Start a task for each input that is needed, so that a slow draw delays no budget."""
        sweep, rules = self._sweep, rules_of(self._sweep)
        for step, needed in (
            (self._account, any(rule.reads_clock for rule in rules)),
            (self._read_curves, any(rule.reads_curves for rule in rules)),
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
                await asyncio.sleep(1)  # what could not be written is tried again
            except Exception as error:
                if not isinstance(error, GpuFarmError):
                    log.exception("Feeding the rules of sweep %s", self._sweep.name)
                with contextlib.suppress(LeaseLost, OSError):
                    self._controller.tell(
                        m.Control(self._sweep.name, "pause", f"It cannot go on: {error}")
                    )
                await asyncio.sleep(2)

    async def _preload(self) -> None:
        """Import SciPy before the first ranking, but not while a starting cluster needs the CPU."""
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
        sweep = self._sweep
        rules = [rule for rule in rules_of(sweep) if rule.reads_curves]
        wanted = dict.fromkeys(each for rule in rules for each in rule.curves_wanted(sweep))
        self._sizes = {each: size for each, size in self._sizes.items() if each in wanted}
        if wanted and (curves := await asyncio.to_thread(self._curves, list(wanted))):
            self._controller.tell(m.Reported(sweep.name, curves))

    def _curves(self, wanted: list[Reading]) -> list[m.Curve]:
        metric, curves = self._sweep.spec.options.metric, []
        for each in wanted:
            folder = self._entry.folder.trial(each.trial)
            path = folder.stream(each.attempt, "reports")
            size = path.stat().st_size if path.exists() else 0
            if each.is_whole or each.even_if_unchanged or size > self._sizes.get(each, 0) * _GROWTH:
                self._sizes[each] = size
                reports = folder.reports(each.attempt)
                values = [finite(found[metric]) for _, _, found in reports if metric in found]
                curves.append(m.Curve(each.trial, each.attempt, each.is_whole, values))
        return curves
