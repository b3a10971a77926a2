"""Sends orders to agents: the files that a trial needs, then its start, and perhaps its kill."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path

from ...core.sweep import WHOLE
from ...core.trial import Trial
from ...remote.wire.protocol import CHUNK, Order, Receipt, RemoteError
from ..sweeps.open_sweeps import Due, OpenSweep, OpenSweeps
from .relay_link import RelayLink

_PIECE = 4 * CHUNK


class _Undeliverable(Exception):
    """Sending it again would fail in the same way, so the attempt fails."""


class Orders:
    """The orders of one session. Each is repeated until it has arrived or its attempt has ended."""

    def __init__(self, sweeps: OpenSweeps, key: str, link: RelayLink) -> None:
        self.addresses: dict[str, str] = {}  # at which the workers reach each other
        self._sweeps, self._key, self._link = sweeps, key, link
        self._pool = sweeps.engine.pools[key]
        self._session = 0
        self._queue = asyncio.Queue[Due]()
        self._tasks: dict[str, asyncio.Task[None]] = {}  # by attempt
        self._blobs_on: defaultdict[str, set[str]] = defaultdict(set)  # by worker
        self._sending: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._version_reporters: dict[str, str] = {}  # an attempt, by sweep

    def subscribe(self, session: int) -> None:
        """Receive the starts and kills that are committed from now on."""
        self._session, self._sweeps.queues[self._key] = session, self._queue

    async def follow(self) -> None:
        """Send each start and kill as it comes."""
        while True:
            self._carry_out(await self._queue.get())

    def gather_starts(self) -> dict[str, list[Order]]:
        """Send what is due now, but return by worker the starts that need nothing sent first.

        The caller hands those to the relay, which repeats them until they arrive.
        """
        gathered: dict[str, list[Order]] = {}
        while not self._queue.empty():
            self._carry_out(self._queue.get_nowait(), gathered)
        return gathered

    def _carry_out(self, due: Due, gathered: dict[str, list[Order]] | None = None) -> None:
        if found := self._sweeps.find(due.key):
            if due.is_kill:
                self.kill(*found)
            else:
                self.start(*found, gathered)

    def start(
        self, entry: OpenSweep, trial: Trial, gathered: dict[str, list[Order]] | None = None
    ) -> None:
        assert trial.placement is not None
        key = entry.key(trial)
        present = [w for w in trial.placement.split() if w in self._pool.workers]
        orders = {worker: self._order(entry, trial, worker) for worker in present}
        blobs = {sha256: entry.folder.blob(sha256) for sha256 in entry.sweep.spec.code.blobs()}
        if (known := trial.checkpoint) and not known["stored"]:
            folder = entry.folder.trial(trial.id)
            blobs[known["sha256"]] = folder.checkpoint(known["attempt"], known["number"])
            for worker in orders:
                self._blobs_on[worker].discard(known["sha256"])  # a restore consumes it

        first = trial.placement.worker
        alone = first in orders and not orders[first]["launcher"]
        if gathered is not None and alone and blobs.keys() <= self._blobs_on[first]:
            gathered.setdefault(first, []).append(orders[first])
            return

        async def send() -> None:
            # The first worker goes last: it expects the others to be ready, or to have left.
            present = [worker for worker in reversed(orders) if worker in self._pool.workers]
            for worker in present:
                await self._send_blobs(worker, key, blobs)
            for worker in present:
                _check(await self._link.agent(worker).start(**orders[worker]))

        self._repeat(key, send)

    def kill(self, entry: OpenSweep, trial: Trial, even_if_started: bool = True) -> None:
        assert trial.placement is not None
        agent, key = self._link.agent(trial.placement.worker), entry.key(trial)
        self._repeat(key, lambda: (agent.kill if even_if_started else agent.withdraw)(key=key))

    def close(self) -> None:
        if self._sweeps.queues.get(self._key) is self._queue:
            del self._sweeps.queues[self._key]
        for task in self._tasks.values():
            task.cancel()

    def _repeat(self, key: str, send: Callable[[], Awaitable[object]]) -> None:
        async def repeat() -> None:
            while found := self._sweeps.find(key):
                try:
                    await send()
                    return
                except (OSError, RemoteError):
                    await asyncio.sleep(0.5)
                except _Undeliverable as error:
                    entry, trial = found
                    assert trial.placement is not None
                    text = f"It could not be handed to the worker: {error}."
                    at = trial.placement.started
                    self._sweeps.end(entry.sweep.name, trial, "failed", at, error=text)

        if key in self._tasks:
            self._tasks[key].cancel()
        task = self._tasks[key] = asyncio.create_task(repeat())
        task.add_done_callback(lambda _: self._tasks.get(key) is task and self._tasks.pop(key))

    async def _send_blobs(self, worker: str, key: str, blobs: dict[str, Path]) -> None:
        if blobs.keys() <= self._blobs_on[worker]:
            return
        async with self._sending[worker]:
            unsure = list(blobs.keys() - self._blobs_on[worker])
            answer = await self._link.agent(worker).missing(key=key, blobs=unsure)
            for sha256 in answer["blobs"]:
                await self._send_blob(worker, sha256, blobs[sha256])
            self._blobs_on[worker].update(blobs)

    async def _send_blob(self, worker: str, sha256: str, path: Path) -> None:
        agent, offset, last = self._link.agent(worker), 0, False
        while not last:
            data = await asyncio.to_thread(_read, path, offset)
            last = len(data) < _PIECE
            _check(await agent.put(sha256=sha256, offset=offset, last=last, data=data))
            offset += len(data)

    def _reports_versions(self, entry: OpenSweep, trial: Trial) -> bool:
        """Choose one attempt to report the worker's package versions.

        Reading them starts an interpreter, so ask only until we have them.
        """
        name, key, chosen = entry.sweep.name, entry.key(trial), self._version_reporters
        if entry.sweep.environment is not None:
            chosen.pop(name, None)
            return False
        if name not in chosen or self._sweeps.find(chosen[name]) is None:
            chosen[name] = key
        return chosen[name] == key

    def _order(self, entry: OpenSweep, trial: Trial, worker: str) -> Order:
        """Write the order for one of the trial's workers."""
        assert trial.placement is not None
        sweep, profile, split = entry.sweep, self._pool.profile, trial.placement.split()
        code, options = sweep.spec.code, sweep.spec.options
        parts = sweep.share if options.launcher else sweep.parts
        return {
            "key": entry.key(trial),
            "session": self._session,
            "trial": trial.id,
            "attempt": trial.attempt,
            "params": sweep.configs[trial.config],
            "seed": trial.seed,
            "pass_seed": any(p.name == "seed" for p in code.signature.parameters),
            "launcher": options.launcher,
            "node": list(split).index(worker),
            "first_rank": trial.placement.devices.index(split[worker][0]),
            "others": [self.addresses.get(other) for other in list(split)[1:]],
            "devices": list(split[worker]),
            "cpu_share": parts / WHOLE / max(1, len(self._pool.workers[worker].devices)),
            "gpu_share": sweep.share / WHOLE,
            "use_gpus": profile.kind == "gpu" and options.gpus_per_trial > 0,
            "payload": {name: blob.sha256 for name, blob in code.payload.items()},
            "files": {name: blob.sha256 for name, blob in code.files.items()},
            "python": code.executable if profile.shares_python else None,
            "program": code.program,
            "imports": code.imports if code.warm else [],
            "metric": options.metric,
            "pip": options.pip,
            "versions_of": list(code.versions) if self._reports_versions(entry, trial) else None,
            "env": code.env | entry.env(),
            "secrets": list(entry.secrets),
            "start_method": profile.start_method,
            "timeout": options.timeout or profile.timeout,
            "stall_after": profile.stall_after,
            "storage": entry.storage(trial.id),
            "checkpoint": trial.checkpoint,
        }


def _check(receipt: Receipt) -> None:
    if "failed" in receipt:
        raise _Undeliverable(receipt["failed"])


def _read(path: Path, offset: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(_PIECE)
    except OSError as error:
        raise _Undeliverable(f"{path}: {error.strerror}") from None
