"""Getting orders to agents: the files that a trial needs, then its start, and perhaps its kill."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path

from ...core import messages as m
from ...core.sweep import WHOLE
from ...core.trial import Trial
from ...remote.wire.protocol import CHUNK, Body, RemoteError
from ..sweeps.open_sweep import OpenSweep
from ..sweeps.open_sweeps import Due, OpenSweeps
from .relay_link import RelayLink


class _Undeliverable(Exception):
    pass


class Orders:
    """Each order is repeated until it has arrived or its attempt has ended."""

    def __init__(self, sweeps: OpenSweeps, key: str, link: RelayLink) -> None:
        self._sweeps, self._key, self._link = sweeps, key, link
        self._pool = sweeps.engine.pools[key]
        self._queue = asyncio.Queue[Due]()
        self.addresses: dict[str, str] = {}  # at which the workers reach each other
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._has: defaultdict[str, set[str]] = defaultdict(set)  # the blobs on each worker
        self._sending: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._asked: dict[str, str] = {}  # by sweep, the attempt that is to tell the versions

    def subscribe(self) -> None:
        """Receive the starts and kills that are committed from now on."""
        self._sweeps.queues[self._key] = self._queue

    async def follow(self) -> None:
        """Send each start and kill as it comes."""
        while True:
            self._carry_out(await self._queue.get())

    def gather_starts(self) -> dict[str, list[Body]]:
        """Send what is due now, but return by worker the starts that need nothing sent first.

        The caller hands those to the relay, which repeats them until they arrive.
        """
        gathered: dict[str, list[Body]] = {}
        while not self._queue.empty():
            self._carry_out(self._queue.get_nowait(), gathered)
        return gathered

    def _carry_out(self, due: Due, gathered: dict[str, list[Body]] | None = None) -> None:
        if found := self._sweeps.find(due.key):
            if due.is_kill:
                self.kill(*found)
            else:
                self.start(*found, gathered)

    def start(
        self, entry: OpenSweep, trial: Trial, gathered: dict[str, list[Body]] | None = None
    ) -> None:
        assert trial.placement is not None
        key, orders = entry.key(trial), self._orders(entry, trial)
        blobs = {sha256: entry.folder.blob(sha256) for sha256 in entry.sweep.spec.code.blobs()}
        if (known := trial.checkpoint) and not known["stored"]:
            folder = entry.folder.trial(trial.id)
            blobs[known["sha256"]] = folder.checkpoint(known["attempt"], known["number"])
            for worker in orders:
                self._has[worker].discard(known["sha256"])  # restoring it uses it up

        first = trial.placement.worker
        alone = first in orders and not orders[first]["launcher"]
        if gathered is not None and alone and blobs.keys() <= self._has[first]:
            gathered.setdefault(first, []).append(orders[first])
            return

        async def send() -> None:
            # The first worker goes last: it expects the others to be ready, or to have left.
            present = [worker for worker in reversed(orders) if worker in self._pool.workers]
            for worker in present:
                await self._send_blobs(worker, key, blobs)
            for worker in present:
                if failure := (await self._link.tell(worker, orders[worker])).get("failed"):
                    raise _Undeliverable(failure)

        self._insist(key, send)

    def kill(self, entry: OpenSweep, trial: Trial, even_if_started: bool = True) -> None:
        assert trial.placement is not None
        worker, key = trial.placement.worker, entry.key(trial)
        order = {"call": "kill" if even_if_started else "withdraw", "key": key}
        self._insist(key, lambda: self._link.tell(worker, order))

    def close(self) -> None:
        if self._sweeps.queues.get(self._key) is self._queue:
            del self._sweeps.queues[self._key]
        for task in self._tasks.values():
            task.cancel()

    def _insist(self, key: str, send: Callable[[], Awaitable[object]]) -> None:
        async def insist() -> None:
            while found := self._sweeps.find(key):
                try:
                    await send()
                    return
                except (OSError, RemoteError):
                    await asyncio.sleep(0.5)
                except _Undeliverable as error:
                    self._fail(*found, f"It could not be handed to the worker: {error}.")

        if key in self._tasks:
            self._tasks[key].cancel()
        task = self._tasks[key] = asyncio.create_task(insist())
        task.add_done_callback(lambda _: self._tasks.get(key) is task and self._tasks.pop(key))

    def _fail(self, entry: OpenSweep, trial: Trial, error: str) -> None:
        assert trial.placement is not None
        name, started = entry.sweep.name, trial.placement.started
        self._sweeps.handle(
            m.AttemptEnded(name, trial.id, trial.attempt, "failed", started, {"error": error})
        )

    async def _send_blobs(self, worker: str, key: str, blobs: dict[str, Path]) -> None:
        if blobs.keys() <= self._has[worker]:
            return
        async with self._sending[worker]:
            unsure = list(blobs.keys() - self._has[worker])
            answer = await self._link.tell(worker, {"call": "missing", "key": key, "blobs": unsure})
            for sha256 in answer["blobs"]:
                await self._send_blob(worker, sha256, blobs[sha256])
            self._has[worker].update(blobs)

    async def _send_blob(self, worker: str, sha256: str, path: Path) -> None:
        offset, last = 0, False
        while not last:
            data = await asyncio.to_thread(_read, path, offset)
            last = len(data) < 4 * CHUNK
            piece = {"call": "put", "sha256": sha256, "offset": offset, "last": last}
            if failure := (await self._link.tell(worker, piece, data)).get("failed"):
                raise _Undeliverable(failure)
            offset += len(data)

    def _orders(self, entry: OpenSweep, trial: Trial) -> dict[str, Body]:
        """The order for each of the trial's workers that is still there."""
        assert trial.placement is not None
        split, orders = trial.placement.split(), {}
        order = self._order(entry, trial)
        order["others"] = [self.addresses.get(worker) for worker in list(split)[1:]]
        for node, (name, devices) in enumerate(split.items()):
            if worker := self._pool.workers.get(name):
                parts = entry.sweep.share if order["launcher"] else entry.sweep.parts
                orders[name] = {
                    **order,
                    "node": node,
                    "first_rank": trial.placement.devices.index(devices[0]),
                    "devices": devices,
                    "cpu_share": parts / WHOLE / max(1, len(worker.devices)),
                }
        return orders

    def _tells_versions(self, entry: OpenSweep, trial: Trial) -> bool:
        """It takes a new interpreter, so one attempt at a time is asked, until one has told."""
        name, key = entry.sweep.name, entry.key(trial)
        if entry.sweep.environment is not None:
            self._asked.pop(name, None)
            return False
        if name not in self._asked or self._sweeps.find(self._asked[name]) is None:
            self._asked[name] = key
        return self._asked[name] == key

    def _order(self, entry: OpenSweep, trial: Trial) -> Body:
        sweep, profile = entry.sweep, self._pool.profile
        code, options = sweep.spec.code, sweep.spec.options
        return {
            "call": "start",
            "key": entry.key(trial),
            "trial": trial.id,
            "attempt": trial.attempt,
            "params": sweep.configs[trial.config],
            "seed": trial.seed,
            "pass_seed": any(p.name == "seed" for p in code.signature.parameters),
            "launcher": options.launcher,
            "gpu_share": sweep.share / WHOLE,
            "use_gpus": profile.kind == "gpu" and options.gpus_per_trial > 0,
            "payload": {name: blob.sha256 for name, blob in code.payload.items()},
            "files": {name: blob.sha256 for name, blob in code.files.items()},
            "python": code.executable if profile.shares_python else None,
            "program": code.program,
            "imports": code.imports if code.warm else [],
            "metric": options.metric,
            "pip": options.pip,
            "versions_of": list(code.versions) if self._tells_versions(entry, trial) else None,
            "env": code.env | entry.env(),
            "secrets": list(entry.secrets),
            "start_method": profile.start_method,
            "timeout": options.timeout or profile.timeout,
            "stall_after": profile.stall_after,
            "storage": entry.storage(trial.id),
            "checkpoint": trial.checkpoint,
        }


def _read(path: Path, offset: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(4 * CHUNK)
    except OSError as error:
        raise _Undeliverable(f"{path}: {error.strerror}") from None
