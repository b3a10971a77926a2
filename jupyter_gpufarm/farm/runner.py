"""Runs the open sweeps, with a controller for each pool that they need."""

import asyncio
import contextlib
import hashlib
import logging
from collections.abc import Awaitable, Callable

from ..core import messages as m
from ..core import records
from ..errors import GpuFarmError
from ..spec.grid.configurations import canonical
from ..spec.profile import Profile
from ..store.home import Home
from ..store.lease import Lease, LeaseLost
from .cluster.cluster_records import Clusters
from .cluster.controller import Controller
from .housekeeping.notifier import Notifier
from .housekeeping.sizes import Sizes
from .sweeps.open_sweeps import OpenSweep, OpenSweeps
from .sweeps.rule_inputs import RuleInputs
from .sweeps.stored_sweeps import StoredSweeps
from .usage_accounts import Accounts
from .views.sweep_views import sweep_view

log = logging.getLogger(__name__)
_TICK = 0.2


class Runner:
    """The part of a `Farm` that only the owner of the home has. `find` is `Farm.entry`."""

    def __init__(
        self,
        home: Home,
        lease: Lease,
        stored: StoredSweeps,
        find: Callable[[str], Awaitable[OpenSweep]],
    ) -> None:
        self.sweeps = OpenSweeps(lease)
        self.clusters = Clusters(home, lease)
        self.accounts = Accounts(home, self.sweeps)
        self.controllers: dict[str, Controller] = {}
        self.sizes = Sizes(self.sweeps, stored)
        self.notifier = Notifier(self.sweeps, self._add_note)
        self._stored, self._find = stored, find
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._rule_inputs: dict[str, RuleInputs] = {}
        # Controllers wait for it: until every sweep is open, their clusters would seem unneeded.
        self.started = asyncio.Event()

    def controller_for(self, profile: Profile) -> Controller:
        """Find or start a profile's pool. An edited profile gets another, so trials run on."""
        key = hashlib.sha256(canonical(profile.model_dump()).encode()).hexdigest()[:12]
        if key not in self.controllers:
            self.sweeps.engine.add_pool(key, profile)
            self.controllers[key] = Controller(key, self.sweeps, self.clusters)
            self._tasks[key] = asyncio.create_task(self._tend(self.controllers[key]))
        return self.controllers[key]

    def controller_of(self, name: str) -> Controller:
        return self.controllers[self.sweeps.engine.homes[name]]

    def open(self, entry: OpenSweep, profile: Profile) -> None:
        controller = self.controller_for(profile)
        self.sweeps.engine.open(entry.sweep, controller.key)
        self.sweeps.entries[entry.sweep.name] = entry
        self._rule_inputs[entry.sweep.name] = RuleInputs(controller, entry)
        self._stored.forget(entry.sweep.name)
        self.sizes.opened(entry)

    def tell(self, event: m.Steer) -> None:
        """Carry out a user's command on an open sweep."""
        controller = self.controller_of(event.sweep)
        self.sweeps.handle(event)
        if isinstance(event, m.Control) and event.verb == "resume":
            self.sweeps.trouble = None  # the user may have made room; if not, it will be back
            controller.retry_now()
            self._rule_inputs[event.sweep].start()  # it may have a budget now
        controller.advance()

    def remember(self, entry: OpenSweep, *new: records.Observed) -> None:
        """Journal records that start no trial, for a sweep that `Farm.entry` has just given.

        A stored sweep is not opened for them, since it would be charged for its pool's idle time.
        """
        if entry.sweep.name in self.sweeps.entries:
            for record in new:
                self.sweeps.handle(m.Remember(entry.sweep.name, record))
            self.sweeps.commit()
        else:
            self._stored.append(entry, new, self.sweeps.lease)

    def try_the_disk_again(self) -> None:
        """Go on at once after room was made. If there is still none, the trouble will be back."""
        if self.sweeps.trouble is not None:
            self.sweeps.trouble = None
            for controller in self.controllers.values():
                controller.retry_now()

    def close_sweep(self, name: str) -> None:
        """Take a settled sweep from the engine, and hand it to `StoredSweeps`."""
        entry = self.sweeps.entries[name]
        if not entry.gone:
            if entry.idle_seconds:
                self.accounts.settle(entry)
            self.sweeps.commit()
            self.sweeps.lease.check()
            self.notifier.review(entry)
        self.sizes.closing(entry)
        if not entry.gone:
            entry.folder.save_status(sweep_view(entry))
            self._stored.keep(entry)
        self._rule_inputs.pop(name).close()
        self.sweeps.engine.close(name)
        del self.sweeps.entries[name]

    async def close(self) -> None:
        """Stop the clusters that have no work. The relay looks after the others."""
        for inputs in self._rule_inputs.values():
            inputs.close()
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        await asyncio.gather(*(controller.leave() for controller in self.controllers.values()))
        for controller in self.controllers.values():
            with contextlib.suppress(LeaseLost, OSError):
                pool = controller.pool
                is_in_use = pool.booked() or pool.senders() or pool.has_lent
                if self.started.is_set() and not is_in_use:
                    controller.retire()
                    self.accounts.charge(controller)
                    self._close_settled(controller)
                self.accounts.write(controller)
                self.sweeps.commit()
            await controller.close()
        await self.sizes.close()
        await asyncio.gather(self.clusters.close(timeout=10), self.notifier.close())

    async def _add_note(self, about: OpenSweep, key: str, text: str) -> None:
        """Put a warning on a sweep, once. It may have been closed or deleted by now."""
        with contextlib.suppress(GpuFarmError, LeaseLost, OSError):
            entry = await self._find(about.sweep.name)
            if entry.id == about.id and key not in entry.sweep.notes:
                self.remember(entry, records.Note(type="note", key=key, level="warning", text=text))

    async def _tend(self, controller: Controller) -> None:
        await self.started.wait()
        while controller.is_needed:
            try:
                for entry in (self.sweeps.entries[name] for name in controller.pool.sweeps):
                    self.sweeps.notice_if_gone(entry)
                    self.notifier.review(entry)
                    self.sizes.review(entry)
                await controller.tend()
                self.accounts.charge(controller)
                self._close_settled(controller)
            except LeaseLost:
                return
            except OSError as error:
                self.sweeps.cannot_write(error)
            except Exception:
                log.exception("Tending the cluster of profile %s", controller.pool.profile.name)
                await asyncio.sleep(2)
            await asyncio.sleep(_TICK)
        with contextlib.suppress(LeaseLost, OSError):
            self.accounts.charge(controller)  # the user may have stopped its cluster since
        del self.controllers[controller.key], self._tasks[controller.key]
        self.sweeps.engine.remove_pool(controller.key)
        await controller.close()

    def _close_settled(self, controller: Controller) -> None:
        settled = [name for name, sweep in controller.pool.sweeps.items() if sweep.settled]
        # The last sweeps stay until the cluster stops, since its idle time is theirs.
        done = controller.cluster is None or len(settled) < len(controller.pool.sweeps)
        for name in settled:
            if done or self.sweeps.entries[name].gone:
                self.close_sweep(name)
