"""Carries out what users ask: launch, pause, resume, cancel, retry, extend and delete."""

import asyncio
import contextlib
import time
from typing import Literal

from ..core import messages as m
from ..core.sweep import Sweep
from ..errors import Conflict, InvalidSweep, NotFound
from ..spec.api.views import SweepView
from ..spec.grid.configurations import Config, Grid, check_size
from ..spec.options.launch_options import read_options, read_seeds
from ..spec.options.rule_options import check_ranges, samples_of
from ..spec.planning.design import check_parameters, take_seeds
from ..spec.planning.extending import widen, with_axes
from ..spec.sweep_spec import ControlRequest, LaunchRequest
from . import admission, clock, revising
from .farm import Farm
from .housekeeping.notifier import checked_urls
from .repeated_launch import repeat_notes
from .sweeps.open_sweeps import OpenSweep
from .views.sweep_views import sweep_view

Verb = Literal["pause", "resume", "cancel", "retry"]
_WINDING_DOWN = 5.0  # how long a delete waits for the trials of a cancelled sweep to end


class Commands:
    """Checks each request and turns it into events. The routes and the doctor call it."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._launching = asyncio.Lock()  # so that two launches cannot take one name

    async def launch(self, request: LaunchRequest) -> tuple[SweepView, bool]:
        """Create and start a sweep, or find the same launch. Also return whether it is new."""
        farm, runner = self._farm, self._farm.runner
        async with self._launching:
            if farm.is_idle:
                clock.reset()  # or a server that runs for weeks would keep a wrong time of day
            spec = admission.draft(request, farm.profiles, farm.home)
            urls = await checked_urls(request.notify_urls) if spec.options.notify else None
            if farm.home.has(spec.name):
                entry = await farm.entry(spec.name)
                if differences := entry.sweep.spec.differences(spec, entry.sweep.revisions[1:]):
                    raise Conflict(
                        f"A sweep called '{spec.name}' exists, and differs in "
                        f"{'; '.join(differences)}. Pick another name, add values or seeds with "
                        f"gf.get({spec.name!r}).extend(), give it mended code with "
                        "retry(code=...), or delete it first.",
                        "name",
                    )
                entry.secrets |= request.secrets
                runner.notifier.subscribe(entry, urls)
                return farm.view(entry), False
            if spec.name in runner.sweeps.entries:
                raise Conflict(
                    f"The deleted sweep '{spec.name}' is still being cancelled. Try again shortly.",
                    "name",
                )
            spec.notes += await repeat_notes(spec, farm)
            drawn = await asyncio.to_thread(admission.first_draw, spec)
            spec = await admission.confirm(spec, request.secrets)
            sweep = await asyncio.to_thread(Sweep, spec)
            # Only now can the gateway's own check of the options refuse the launch.
            await runner.controller_for(spec.profile).start_cluster()
            runner.sweeps.lease.check()
            entry = OpenSweep(sweep, farm.home.create(spec, request.upload), dict(request.secrets))
            runner.open(entry, spec.profile)
            if spec.call:
                farm.callers.expect(spec.name)
            runner.notifier.subscribe(entry, urls)
            if drawn is not None:
                runner.sweeps.handle(drawn)
            runner.tell(m.Control(spec.name, "probe" if request.probe else "resume"))
            if not spec.call:
                await farm.check_room(entry)
            return farm.view(entry), True

    async def control(self, name: str, verb: Verb, request: ControlRequest) -> SweepView:
        if verb != "retry" and request.revision:
            raise InvalidSweep(f"{verb} takes no revision. Give it to retry.", "code")
        entry = await self._open(name, request, starts_trials=verb in ("resume", "retry"))
        if verb in ("cancel", "pause"):
            self._halt(m.Control(name, verb))
            await self._farm.runner.controller_of(name).update_loans()
        elif verb == "resume":
            resumption = _resumption(entry, request)
            self._revise(entry, request, entry.sweep.grid)
            self._farm.runner.tell(resumption)
        else:
            self._revise(entry, request, entry.sweep.grid)
            is_waiting = (
                request.revision and entry.sweep.state == "paused" and not entry.sweep.failed
            )
            self._farm.runner.tell(m.Control(name, "resume" if is_waiting else "retry"))
            await self._tell_the_relay(name, request)
        return self._farm.view(entry)

    async def extend(self, name: str, request: ControlRequest) -> SweepView:
        entry = await self._open(name, request, starts_trials=True)
        sweep = entry.sweep
        added, seeds = take_seeds(
            request.grid, None if request.seeds is None else read_seeds(request.seeds)
        )
        if not added and not seeds and request.samples is None:
            raise InvalidSweep("Give extend() a grid of new values, seeds or samples.", "grid")
        samples = _samples(sweep, added, request.samples)
        known = set(sweep.seeds)
        seeds = [seed for seed in seeds or [] if seed not in known]
        if isinstance(request.seeds, int):
            if request.seeds < len(known):
                raise InvalidSweep(
                    f"The sweep has {len(known)} seeds already, and a count is the new total. "
                    f"For {request.seeds} more, give {len(known) + request.seeds}.",
                    "seeds",
                )
            seeds = seeds[: request.seeds - len(known)]
        grid, earlier = with_axes(sweep.grid, added, request.earlier)
        code, configs = (request.revision or sweep.revisions[-1]).code, list[Config]()
        if not samples:
            grid, configs = widen(code, grid, added, sweep.spec.options.where)
        if earlier:
            check_parameters(code.signature, grid, code.kind)
        configs = sweep.unknown(configs, earlier)
        check_size(samples or len(sweep.configs) + len(configs), len(known) + len(seeds))
        self._revise(entry, request, grid)
        self._farm.runner.tell(m.Extend(name, grid, configs, seeds, samples, earlier))
        await self._tell_the_relay(name, request)
        return self._farm.view(entry)

    async def delete(self, name: str, wait: bool = True) -> None:
        """Remove a sweep's folder. The trials of a cancelled one need not have ended."""
        farm, runner = self._farm, self._farm.runner
        with contextlib.suppress(Conflict):  # one that cannot be read can still be deleted
            await self._entry(name)
        entry = runner.sweeps.entries.get(name)
        if entry is not None and entry.sweep.is_active and entry.sweep.intent != "cancelled":
            raise Conflict(f"Sweep '{name}' is still running. Cancel it first.")
        runner.sweeps.lease.check()
        farm.home.discard(name)
        if entry is not None:
            entry.gone = True
            entry.arrivals.clear()
            if entry.sweep.settled:
                runner.close_sweep(name)
        farm.stored.forget(name)
        await asyncio.to_thread(farm.home.tidy)
        runner.try_the_disk_again()
        # Its name is free only once the runner has closed it, and a launch often follows.
        deadline = time.monotonic() + _WINDING_DOWN * wait
        while entry and runner.sweeps.entries.get(name) is entry and time.monotonic() < deadline:
            await asyncio.sleep(0.05)

    def _revise(self, entry: OpenSweep, request: ControlRequest, grid: Grid) -> None:
        """Check the secrets, and add any revision. The command that follows commits it."""
        sweeps = self._farm.runner.sweeps
        sweeps.lease.check()
        if event := revising.admit(self._farm.home, entry, request, grid):
            sweeps.handle(event)

    async def _tell_the_relay(self, name: str, request: ControlRequest) -> None:
        """Replace a loan of the old revision at once, since the server may stop next."""
        if request.revision:
            await self._farm.runner.controller_of(name).update_loans()

    def _halt(self, control: m.Control) -> None:
        """Pause or cancel, even if the journal cannot be written. Each later commit tries that."""
        runner = self._farm.runner
        was_stuck = runner.sweeps.trouble is not None
        with contextlib.suppress(OSError):
            runner.tell(control)
        if was_stuck:
            runner.sweeps.make_room()
            self._reconnect()

    def _reconnect(self) -> None:
        for controller in self._farm.runner.controllers.values():
            controller.retry_now()

    async def _entry(self, name: str) -> OpenSweep:
        entry = await self._farm.entry(name)
        if entry.gone:
            raise NotFound(f"Sweep '{name}' was deleted. Its trials are being cancelled.")
        return entry

    async def _open(self, name: str, request: ControlRequest, starts_trials: bool) -> OpenSweep:
        entry = await self._entry(name)
        if starts_trials and entry.sweep.spec.call:
            raise Conflict(f"'{name}' is a call of gf.run, and not a sweep. Make the call again.")
        self._farm.open(entry)
        entry.secrets |= {k: v for k, v in request.secrets.items() if k in entry.secret_names()}
        return entry


def _resumption(entry: OpenSweep, request: ControlRequest) -> m.Control:
    sweep, hours = entry.sweep, read_options({"max_gpu_hours": request.max_gpu_hours}).max_gpu_hours
    held = sweep_view(entry).usage.held_hours
    if hours is None and sweep.budget.spent and sweep.state == "paused":
        raise Conflict(str(sweep.reason), "max_gpu_hours")
    if hours is not None and hours <= held:
        raise InvalidSweep(
            f"The sweep has held {held:.3g} hours already, and max_gpu_hours is the new total. "
            f"For {hours:g} more, give {held + hours:.3g}.",
            "max_gpu_hours",
        )
    spared = sweep.stops if request.stopped is True else request.stopped or ()
    return m.Control(sweep.name, "resume", spared=tuple(spared), max_gpu_hours=hours)


def _samples(sweep: Sweep, added: Grid, asked: int | None) -> int:
    """Work out the size of a search once it is extended; 0 for a grid."""
    if sweep.samples and added:
        raise InvalidSweep(
            "A search draws its own configurations. Give extend() more `samples` or `seeds`, or "
            "launch a new search over the wider space.",
            "grid",
        )
    check_ranges(added, sweep.spec.options)
    if asked is None:
        return sweep.samples
    if not sweep.samples:
        raise InvalidSweep("Only a search has `samples`. Give a grid of new values.", "samples")
    if asked < sweep.samples:
        raise InvalidSweep(
            f"The search has {sweep.samples:,} samples already, and `samples` is the new total. "
            f"For {asked:,} more, give {sweep.samples + asked:,}.",
            "samples",
        )
    samples, _ = samples_of(sweep.grid, sweep.spec.options, asked)
    if samples == sweep.samples < asked:
        raise InvalidSweep(f"The search has all {samples:,} configurations there are.", "samples")
    return samples
