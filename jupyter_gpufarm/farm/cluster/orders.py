"""Sends orders to the cluster: the files that a trial needs, its start, and perhaps its kill."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from ...core.sweep import WHOLE, Sweep
from ...core.trial import Trial
from ...remote.wire.protocol import Order, RemoteError, Start, SweepOrder
from ...remote.wire.sending import Undeliverable
from ...spec.profile import Profile
from ..sweeps.open_sweeps import Due, OpenSweep, OpenSweeps
from .relay_link import RelayLink
from .shipping import Shipping


class Orders:
    """The orders of one session. Each is repeated until it has arrived or its attempt has ended."""

    def __init__(self, sweeps: OpenSweeps, key: str, link: RelayLink, shipping: Shipping) -> None:
        self.addresses: dict[str, str] = {}  # at which the workers reach each other
        self._sweeps, self._key, self._link, self._shipping = sweeps, key, link, shipping
        self._pool = sweeps.engine.pools[key]
        self._queue = asyncio.Queue[Due]()
        self._tasks: dict[str, asyncio.Task[None]] = {}  # by attempt
        self._version_reporters: dict[tuple[str, int], str] = {}  # by sweep and revision

    def subscribe(self) -> None:
        """Receive the starts and kills that are committed from now on."""
        self._sweeps.queues[self._key] = self._queue

    async def follow(self) -> None:
        """Send each start and kill as it comes."""
        while True:
            self._carry_out(await self._queue.get())

    def gather_starts(self) -> list[Start]:
        """Send what is due now, but return the starts that need nothing sent first.

        The caller hands those to the relay with its next `take`, which saves a call.
        """
        gathered: list[Start] = []
        while not self._queue.empty():
            self._carry_out(self._queue.get_nowait(), gathered)
        return gathered

    def kill(self, entry: OpenSweep, trial: Trial) -> None:
        assert trial.placement is not None
        agent, key = self._link.agent(trial.placement.worker), entry.key(trial)
        self._repeat(key, lambda: agent.kill(key=key))

    def close(self) -> None:
        if self._sweeps.queues.get(self._key) is self._queue:
            del self._sweeps.queues[self._key]
        for task in self._tasks.values():
            task.cancel()

    def _carry_out(self, due: Due, gathered: list[Start] | None = None) -> None:
        if found := self._sweeps.find(due.key):
            if due.is_kill:
                self.kill(*found)
            else:
                self._start(*found, gathered)

    def _start(self, entry: OpenSweep, trial: Trial, gathered: list[Start] | None) -> None:
        assert trial.placement is not None
        # If another of the trial's workers has left, the first one finds that out and reports it.
        workers = [worker for worker in trial.placement.split() if worker in self._pool.workers]
        orders = [self._order(entry, trial, worker) for worker in workers]
        if gathered is not None and self._shipping.is_ready(entry, trial, workers):
            gathered.append(orders)
            return

        async def send() -> None:
            present = [worker for worker in workers if worker in self._pool.workers]
            await self._shipping.prepare(entry, trial, present)
            await self._link.relay.starts(starts=[orders])

        self._repeat(entry.key(trial), send)

    def _repeat(self, key: str, send: Callable[[], Awaitable[object]]) -> None:
        async def repeat() -> None:
            while self._sweeps.find(key):
                try:
                    await send()
                    return
                except (OSError, RemoteError):
                    await asyncio.sleep(0.5)
                except Undeliverable as failure:
                    self._fail(key, failure.error)

        if key in self._tasks:
            self._tasks[key].cancel()
        task = self._tasks[key] = asyncio.create_task(repeat())
        task.add_done_callback(lambda _: self._tasks.get(key) is task and self._tasks.pop(key))

    def _fail(self, key: str, error: str) -> None:
        if found := self._sweeps.find(key):
            entry, trial = found
            assert trial.placement is not None
            self._sweeps.end(
                entry.sweep.name, trial, "failed", trial.placement.started, error=error
            )

    def _reports_versions(self, entry: OpenSweep, trial: Trial) -> bool:
        """Choose one attempt to report the worker's package versions.

        Reading them starts an interpreter, so ask only until we have them.
        """
        asked = entry.sweep.name, trial.revision
        key, chosen = entry.key(trial), self._version_reporters
        if trial.revision in entry.sweep.revisions.environments:
            chosen.pop(asked, None)
            return False
        if asked not in chosen or self._sweeps.find(chosen[asked]) is None:
            chosen[asked] = key
        return chosen[asked] == key

    def _order(self, entry: OpenSweep, trial: Trial, worker: str) -> Order:
        """Write the order for one of the trial's workers."""
        assert trial.placement is not None
        sweep, split = entry.sweep, trial.placement.split()
        revision = sweep.revisions.numbered(trial.revision)
        code, options = revision.code, revision.options
        parts = sweep.share if options.launcher else sweep.parts
        return {
            **sweep_order(entry, self._pool.profile, trial.revision),
            "key": entry.key(trial),
            "trial": trial.id,
            "attempt": trial.attempt,
            "config": trial.config,
            "params": revision.params(sweep.configs[trial.config]),
            "seed": trial.seed,
            "is_last_try": trial.failures >= options.retries,
            "checkpoint": sweep.revisions.checkpoint(trial, trial.revision),
            "versions_of": list(code.versions) if self._reports_versions(entry, trial) else None,
            "worker": worker,
            "devices": list(split[worker]),
            "alone": trial.placement.alone,
            "is_solo": sweep.sharing is not None and sweep.sharing.is_solo(trial),
            "cpu_share": parts / WHOLE / max(1, len(self._pool.workers[worker].devices)),
            "node": list(split).index(worker),
            "first_rank": trial.placement.devices.index(split[worker][0]),
            "others": [self.addresses.get(other) for other in list(split)[1:]],
        }


def sweep_order(entry: OpenSweep, profile: Profile, number: int) -> SweepOrder:
    """Write the part of an order that all attempts of one revision share."""
    revision = entry.sweep.revisions.numbered(number)
    code, options = revision.code, revision.options
    return {
        "sweep": entry.id,
        "revision": number,
        "code_from": revision.code_from,
        "pack": entry.pack(number),
        "pass_seed": any(p.name == "seed" for p in code.signature.parameters),
        "launcher": options.launcher,
        "gpu_share": entry.sweep.share / WHOLE,
        "is_auto": entry.sweep.sharing is not None,
        "use_gpus": profile.kind == "gpu" and options.trial_gpus > 0,
        "payload": {name: blob.sha256 for name, blob in code.payload.items()},
        "files": {name: blob.sha256 for name, blob in code.files.items()},
        "python": code.executable if profile.shares_python else None,
        "program": code.program,
        "imports": code.imports if code.warm else [],
        "metric": options.metric,
        "pip": options.pip,
        "env": code.env | entry.env(number),
        "secrets": list(entry.secrets),
        "start_method": profile.start_method,
        "timeout": options.timeout or profile.timeout,
        "stall_after": profile.stall_after,
        "storage": entry.storage(),
    }


def needed_python(sweep: Sweep, profile: Profile) -> str | None:
    """Give the minor version of Python that the workers must have, if it matters."""
    code = sweep.revisions[-1].code
    if code.kind not in ("function", "cell"):  # source crosses versions, pickles do not
        return None
    return None if profile.shares_python and os.access(code.executable, os.X_OK) else code.python
