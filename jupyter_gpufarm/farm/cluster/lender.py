"""Keeps the relay supplied with what it needs in order to go on without the server."""

import asyncio
import contextlib
import itertools
import time
import uuid

from ...core import messages as m
from ...core import records
from ...core.lending import Lendable, lendable
from ...core.rules.spending import held_seconds
from ...core.sweep import WHOLE, Sweep
from ...core.trial import Trial
from ...remote.wire.protocol import LentTrial, Loan, RemoteError, Terms
from ...remote.wire.sending import Undeliverable
from ...spec.profile import Profile
from .. import clock
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from .orders import needed_python, sweep_order
from .relay_link import RelayLink
from .shipping import Shipping

_TICK = 0.05
_REFRESH = 120.0  # a loan is renewed this often, with the budget and further trials
_REST = 10  # times as long as the last loans took to send, so that large ones come seldom
_MOST_WORKED = 500


class Lender:
    """The loans of one session. The journal has each lent trial before the relay does."""

    def __init__(self, sweeps: OpenSweeps, key: str, link: RelayLink, shipping: Shipping) -> None:
        self.unlent: dict[str, Lendable] = {}  # by sweep, what its last loan left out
        self._sweeps, self._link, self._shipping = sweeps, link, shipping
        self._pool = sweeps.engine.pools[key]
        self._versions = itertools.count()
        self._sent: dict[str, tuple[tuple[int, str], float]] = {}  # each sweep's plan, and when
        self._at_work: list[str] = []
        self._uploads: dict[str, asyncio.Task[None]] = {}  # by sweep
        self._turn = asyncio.Lock()
        self._rest_until = 0.0

    async def recall_halted(self) -> None:
        """Stop the loans of the sweeps that were paused, cancelled or deleted meanwhile."""
        await self._send([])

    async def follow(self) -> None:
        while True:
            # A full disk is tried again; a broken connection ends the session by itself.
            with contextlib.suppress(OSError, RemoteError):
                if time.monotonic() >= self._rest_until or self._running() != self._at_work:
                    await self.lend()
            await asyncio.sleep(_TICK)

    async def lend(self) -> None:
        """Bring the relay's loans up to date. Call it only once the session has caught up."""
        async with self._turn:
            began = time.monotonic()
            stale = [entry for entry in self._entries() if self._is_stale(entry)]
            if not stale and self._running() == self._at_work:
                return
            plans = [_plan(entry.sweep) for entry in stale]
            offers = [lendable(entry.sweep, self._pool.profile) for entry in stale]
            loans = [self._loan(e, offer.trials) for e, offer in zip(stale, offers, strict=True)]
            self._sweeps.commit()
            await self._send(loans)
            for entry, plan, offer in zip(stale, plans, offers, strict=True):
                self._sent[entry.id] = plan, began
                self.unlent[entry.id] = offer._replace(trials=[])
                self._after_loan(entry, offer.trials)
            self._rest_until = time.monotonic() + min(_REST * (time.monotonic() - began), 5)
            self._sweeps.commit()

    async def finish_uploads(self) -> None:
        if self._uploads:
            await asyncio.wait(self._uploads.values())

    def is_current(self, entry: OpenSweep) -> bool:
        """Tell whether the relay has a sweep's loan as it stands, and its files."""
        upload = self._uploads.get(entry.id)
        is_sent = entry.id in self._sent and self._sent[entry.id][0] == _plan(entry.sweep)
        return is_sent and (upload is None or upload.done())

    def close(self) -> None:
        for task in self._uploads.values():
            task.cancel()

    def _entries(self) -> list[OpenSweep]:
        entries = (self._sweeps.entries[name] for name in self._pool.sweeps)
        return [entry for entry in entries if not self._pool.has_old_loan(entry.sweep)]

    def _running(self) -> list[str]:
        return [entry.id for entry in self._entries() if entry.sweep.state == "running"]

    def _is_stale(self, entry: OpenSweep) -> bool:
        plan, at = self._sent.get(entry.id, (None, 0.0))
        is_old = time.monotonic() - at > _REFRESH
        return not entry.sweep.settled and (plan != _plan(entry.sweep) or is_old)

    async def _send(self, loans: list[Loan]) -> None:
        at_work, terms = self._running(), _terms(self._pool.profile)
        version = next(self._versions)
        await self._link.relay.lend(version=version, terms=terms, at_work=at_work, loans=loans)
        self._at_work = at_work

    def _after_loan(self, entry: OpenSweep, trials: list[Trial]) -> None:
        if self._sweeps.entries.get(entry.sweep.name) is not entry:
            return  # it was deleted meanwhile
        if not trials and entry.sweep.loan is not None:
            # The relay has answered, so it has not worked alone since this session caught up.
            self._sweeps.handle(m.Remember(entry.sweep.name, {"type": "recall"}))
        if trials and (entry.id not in self._uploads or self._uploads[entry.id].done()):
            self._uploads[entry.id] = asyncio.create_task(self._upload(entry))

    async def _upload(self, entry: OpenSweep) -> None:
        while entry.sweep.state == "running":
            try:
                sweep, revision = entry.sweep, len(entry.sweep.revisions)
                await self._shipping.share_files(entry, revision)
                for trial in list(sweep.trials.values()) if sweep.saves_checkpoints else ():
                    if trial.state == "queued" and sweep.loan and trial.id in sweep.loan.trials:
                        await self._shipping.share_checkpoint(entry, trial, revision)
                if revision == len(sweep.revisions):
                    return
            except Undeliverable:
                return  # the trial that needs the file fails, and says why
            except (OSError, RemoteError):
                await asyncio.sleep(0.5)

    def _loan(self, entry: OpenSweep, trials: list[Trial]) -> Loan:
        sweep, profile, hours = entry.sweep, self._pool.profile, entry.sweep.budget.hours
        self._journal(sweep, trials)
        worked = list(itertools.islice(sweep.watch.worked, _MOST_WORKED))
        configs = {*worked, *(trial.config for trial in trials)}
        revision, versions = len(sweep.revisions), list(sweep.revisions[-1].code.versions)
        return {
            "order": sweep_order(entry, profile, revision),
            "name": sweep.name,
            "token": sweep.loan.id if sweep.loan else "",
            "trials": [_lent(sweep, trial) for trial in trials],
            "params": [(config, sweep.configs[config]) for config in sorted(configs)],
            "versions_of": None if revision in sweep.revisions.environments else versions,
            "python": needed_python(sweep, profile),
            "devices_per_trial": sweep.devices_per_trial,
            "per_gpu": sweep.sharing.proven if sweep.sharing else 1,
            "own_causes": sorted(sweep.sharing.crowds.own_causes) if sweep.sharing else [],
            "max_gpus": self._pool.limit(sweep) / WHOLE,
            "retries": sweep.spec.options.retries,
            "max_losses": profile.max_losses,
            # A live caller would start a server. So if the relay is alone, it is to end the call.
            "budget": 0 if sweep.spec.call else hours and hours * 3600,
            "held": held_seconds(sweep, clock.now()),
            "longest": max(sweep.longest, sweep.budget.longest if hours else 0),
            "saves_checkpoints": sweep.saves_checkpoints,
            "worked": worked,
            "set_aside": sorted(sweep.watch.devices.aside),
            "is_armed": sweep.watch.is_armed,
            "resets": sweep.watch.resets,
        }

    def _journal(self, sweep: Sweep, trials: list[Trial]) -> None:
        known, hours = sweep.loan.trials if sweep.loan else (), sweep.budget.hours
        if added := [trial.id for trial in trials if trial.id not in known]:
            assert self._pool.cluster is not None
            record = records.Lend(
                type="lend",
                loan=sweep.loan.id if sweep.loan else uuid.uuid4().hex[:12],
                cluster=self._pool.cluster,
                trials=added,
                seconds=hours and round(hours * 3600 - held_seconds(sweep, clock.now()), 1),
            )
            self._sweeps.handle(m.Remember(sweep.name, record))


def _plan(sweep: Sweep) -> tuple[int, str]:
    return sweep.plan_version, sweep.state


def _lent(sweep: Sweep, trial: Trial) -> LentTrial:
    lent: LentTrial = {
        "id": trial.id,
        "config": trial.config,
        "seed": trial.seed,
        "attempt": trial.attempt + (trial.state != "running"),
        "failures": trial.failures,
        "losses": trial.lost_attempts,
        "checkpoint": sweep.revisions.checkpoint(trial),
    }
    if sweep.sharing and sweep.sharing.is_solo(trial):
        lent["apart"] = trial.apart or "gpu"
    return lent


def _terms(profile: Profile) -> Terms:
    return {
        "cpu_slots": profile.slots if profile.kind == "cpu" else None,
        "paid_slots": profile.slots if profile.traits.holds_idle_devices else 0,
        "max_gpus": profile.max_gpus,
        "linger": profile.linger,
        "start_timeout": profile.start_timeout,
    }
