"""Holds every sweep of one home, open or stored. The server makes one `Farm` and asks it."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

from ..core import messages as m
from ..core.statistics.ranking import default_metric, leaderboard
from ..errors import Conflict, GpuFarmError
from ..owner import read_owner
from ..spec.api.views import Overview, SweepDetail, SweepView, Unattended
from ..store.home import Home
from ..store.lease import Lease
from ..version import __version__
from . import clock
from .cluster.controller import FORGOTTEN
from .housekeeping import free_space
from .housekeeping.callers import Callers
from .profiles import Profiles
from .runner import Runner
from .sweeps.open_sweeps import OpenSweep
from .sweeps.stored_sweeps import StoredSweeps
from .views import cluster_views
from .views.sweep_views import sweep_view
from .views.unattended import unattended

_RECENT = 12  # the sweeps that the overview shows, beside those that are not over
_FORGOTTEN = 24 * 3600  # a sweep that was interrupted longer ago waits to be resumed
_CALL = Unattended(
    safe=False,
    headline="Its caller is waiting",
    detail="A call of gf.run is cancelled if the process that made it ends.",
)


class Farm:
    """Without a lease it only shows the sweeps. All methods run on one event loop."""

    def __init__(self, home: Home, profiles: Mapping[str, Any], lease: Lease | None) -> None:
        self.home = home
        self.stored = StoredSweeps(home, writable=lease is not None)
        self._runner = None if lease is None else Runner(home, lease, self.stored, self.entry)
        self.profiles = Profiles(profiles, self._runner.sweeps.engine.pools if self._runner else {})
        self._open = self._runner.sweeps.entries if self._runner else {}
        self._loading = asyncio.Lock()
        self._callers = None if self._runner is None else Callers(self._runner)

    @property
    def runner(self) -> Runner:
        if self._runner is None:
            raise Conflict(self._read_only())
        return self._runner

    @property
    def callers(self) -> Callers:
        if self._callers is None:
            raise Conflict(self._read_only())
        return self._callers

    @property
    def is_idle(self) -> bool:
        return not (self._runner and (self._runner.controllers or self._runner.clusters.stopping))

    @property
    def has_chores(self) -> bool:
        """Whether a message is being sent or a size is being counted."""
        runner = self._runner
        return runner is not None and (runner.notifier.is_busy or runner.sizes.is_busy)

    @property
    def is_progressing(self) -> bool:
        return self._runner is not None and cluster_views.is_progressing(self._runner)

    async def start(self) -> None:
        """Take up the clusters and sweeps that the last owner left."""
        if self._runner is not None:
            clock.reset()
            runner = self._runner
            for cluster in runner.clusters.recorded():
                if cluster.stopping or runner.controller_for(cluster.profile).cluster:
                    runner.clusters.stop(cluster)
                else:
                    runner.controller_for(cluster.profile).adopt(cluster)
            await self._scan(fresh=True)
            runner.started.set()
            await asyncio.to_thread(self.home.tidy)

    async def close(self) -> None:
        if self._runner is not None:
            self.callers.close()
            await self._runner.close()

    async def entry(self, name: str) -> OpenSweep:
        """Find a sweep by its name. If it was interrupted, open it so that it goes on."""
        if name in self._open:
            return self._open[name]
        async with self._loading:
            if name in self._open:
                return self._open[name]
            entry = await self.stored.load(name)
            if self._runner is not None and not entry.sweep.settled:
                self._resume_interrupted(entry)
            return entry

    def open(self, entry: OpenSweep) -> None:
        """Give a sweep to the engine, unless it has it."""
        runner, sweep = self.runner, entry.sweep
        if sweep.name in runner.sweeps.entries:
            return
        for name in entry.missing_secrets():
            if name in os.environ:
                entry.secrets[name] = os.environ[name]
        clusters = {trial.placement.cluster for trial in sweep.running.values() if trial.placement}
        clusters.update([sweep.loan.cluster] if sweep.loan else [])
        pools = (controller.pool for controller in runner.controllers.values())
        held = next((pool.profile for pool in pools if pool.cluster in clusters), None)
        runner.open(entry, held or self.profiles.refreshed(sweep.spec.profile))
        if sweep.spec.call and not sweep.settled:
            self.callers.expect(sweep.name)

    async def check_room(self, entry: OpenSweep) -> None:
        """Warn a new sweep if an earlier one suggests that its outputs won't fit the home."""
        others = [*self.stored.views.values(), *map(sweep_view, self._open.values())]
        earlier = [view for view in others if not view.is_call]
        await free_space.check_launch(self.runner.sweeps, entry, earlier)

    def view(self, entry: OpenSweep) -> SweepView:
        name = entry.sweep.name
        if self._runner is None or name not in self._open:
            return sweep_view(entry)
        view = sweep_view(entry, cluster_views.waiting_for(self._runner, name))
        if view.state == "running" and self._runner.sweeps.trouble:
            view.state = "paused"  # not in the journal, which is what cannot be written
        if view.state == "running" and view.is_call:
            view.unattended = _CALL
        elif view.state == "running":
            view.unattended = unattended(self._runner.controller_of(name), entry)
        return view

    async def sweeps(self, fresh: bool = True) -> list[SweepView]:
        """List all sweeps, newest first. A `fresh` list waits a moment for their sizes."""
        await self._scan(fresh)
        if fresh and self._runner is not None:
            await self._runner.sizes.catch_up()
        return self._views(of_calls=False)

    async def calls(self) -> list[SweepView]:
        """List the calls of `gf.run` that are in the home, newest first. They are no `sweeps`."""
        await self._scan(fresh=False)
        return self._views(of_calls=True)

    async def detail(self, name: str) -> SweepDetail:
        entry = await self.entry(name)
        return SweepDetail(
            sweep=self.view(entry),
            leaders=leaderboard(entry.sweep, default_metric(entry.sweep), 10),
            devices=cluster_views.devices_of(self._runner, name) if self._runner else [],
        )

    async def overview(self) -> Overview:
        runner = self._runner
        notice = self._read_only() if runner is None else runner.sweeps.trouble
        try:
            profiles = await self.profiles.views()
        except GpuFarmError as error:
            profiles, notice = [], notice or str(error)
        sweeps = await self.sweeps(fresh=False)
        calls = [v for v in self._views(of_calls=True) if v.state == "running" or v.counts.running]
        return Overview(
            version=__version__,
            notice=notice or next(iter(self.stored.unreadable.values()), None),
            profiles=profiles,
            sweeps=calls
            + [
                view
                for index, view in enumerate(sweeps)
                if index < _RECENT or view.state in ("running", "paused") or view.counts.running
            ],
            clusters=cluster_views.clusters(runner) if runner else [],
            devices=cluster_views.devices(runner) if runner else [],
        )

    def _views(self, of_calls: bool) -> list[SweepView]:
        views = {name: view for name, view in self.stored.views.items() if view.is_call == of_calls}
        for name, entry in self._open.items():
            if not entry.gone and bool(entry.sweep.spec.call) == of_calls:
                views[name] = self.view(entry)
        return sorted(views.values(), key=lambda view: -view.created)

    async def _scan(self, fresh: bool) -> None:
        for name in await self.stored.scan(set(self._open), fresh):
            try:
                entry = await self.entry(name)
                if self._runner is not None and name not in self._open:
                    self._runner.sweeps.lease.check()
                    self._runner.notifier.review(entry)  # the last server may not have told its end
                    entry.folder.save_status(sweep_view(entry))
            except (GpuFarmError, OSError) as error:
                self.stored.refuse(name, error)
        if self._runner is not None:
            self._runner.sizes.count_stored()

    def _resume_interrupted(self, entry: OpenSweep) -> None:
        self.open(entry)
        sweep, sweeps, reason = entry.sweep, self.runner.sweeps, None
        last = sweep.updated
        if entry.folder.was_moved or self.runner.started.is_set():
            # What its journal has as running belongs to the original, or has long ended.
            reason = "It was copied or moved while it ran. Resume it to run the rest here."
            for trial in list(sweep.running.values()):
                sweeps.end(sweep.name, trial, "cancelled", last)
            if sweep.loan is not None:
                sweeps.handle(m.Remember(sweep.name, {"type": "recall"}))
        elif missing := entry.missing_secrets():
            reason = (
                f"The server restarted, and secrets are never stored. Set {', '.join(missing)} "
                "in a notebook or script, and call resume() there."
            )
        elif clock.now() - last > _FORGOTTEN:
            entry.is_forgotten = sweep.loan is not None
            reason = None if entry.is_forgotten else FORGOTTEN
        if reason is not None:
            sweeps.handle(m.Control(sweep.name, "pause", reason))

    def _read_only(self) -> str:
        owner = read_owner(self.home.path)
        who = f"the server on {owner.host} (pid {owner.pid})" if owner else "another server"
        return f"These sweeps belong to {who}, and are read-only here. Use that one, or stop it."
