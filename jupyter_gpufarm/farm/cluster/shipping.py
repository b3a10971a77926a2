"""Sends a sweep's files and checkpoints to the cluster, for `Orders` and the `Lender`."""

import asyncio
import bisect
import contextlib
import itertools
import sys
from collections import defaultdict
from typing import NamedTuple

from ...core.trial import Trial
from ...remote import storage
from ...remote.wire.sending import BlobSender, Pace, Undeliverable
from ..sweeps.open_sweeps import OpenSweep
from .relay_link import RelayLink

_LARGE = 1 << 18  # smaller blobs travel faster packed than one by one from `storage`
_STORAGE_TIMEOUT = 120.0
_SNAPSHOT = "snapshot"  # their folder there
_removals: set[asyncio.Task[None]] = set()  # they outlive the session


class _File(NamedTuple):
    """A blob in the sweep's folder."""

    path: str
    size: int

    def read(self, offset: int, most: int) -> bytes:
        try:
            with open(self.path, "rb") as file:
                file.seek(offset)
                data = file.read(min(most, self.size - offset))
        except OSError as error:
            raise Undeliverable(f"{self.path}: {error.strerror}") from None
        if len(data) < min(most, self.size - offset):
            raise Undeliverable(f"{self.path} has been cut short")
        return data


class _Pack:
    """Files, read as if they were one."""

    def __init__(self, files: list[_File]) -> None:
        self._files, self._ends = files, list(itertools.accumulate(file.size for file in files))
        self.size = sum(file.size for file in files)

    def read(self, offset: int, most: int) -> bytes:
        parts, at, stop = [], offset, min(offset + most, self.size)
        while at < stop:
            file = self._files[index := bisect.bisect_right(self._ends, at)]
            parts.append(file.read(at - self._ends[index] + file.size, stop - at))
            at += len(parts[-1])
        return b"".join(parts)


class Shipping:
    """Files go to the relay once, and from there to every worker.

    If it has no room, the large ones go to `storage` once, and each worker that gets a trial
    fetches them. What a worker still lacks then goes to it through the relay.
    """

    def __init__(self, link: RelayLink) -> None:
        self.at_relay: set[str] = set()  # the packs of files that it has
        self.too_large: set[str] = set()  # and those that it has refused
        self.has_large_checkpoints: set[str] = set()  # the sweeps with one that it has refused
        self._link, self._pace = link, Pace()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by pack
        self._senders: dict[str, BlobSender] = {}  # by worker
        self._sent: set[tuple[str, str]] = set()  # the workers that got a pack's files directly
        self._in_storage: dict[str, tuple[OpenSweep, set[str]]] = {}  # the blobs, by sweep
        self._unstorable: set[str] = set()  # the sweeps whose `storage` has refused some

    def is_ready(self, entry: OpenSweep, trial: Trial, workers: list[str]) -> bool:
        """Tell whether a trial can be started on these workers with nothing sent first."""
        pack, known = (
            entry.pack(trial.revision),
            entry.sweep.revisions.checkpoint(trial, trial.revision),
        )
        has_files = pack in self.at_relay or all((w, pack) in self._sent for w in workers)
        return has_files and (known is None or known["stored"])

    def forget(self, pack: str, worker: str | None) -> None:
        """Note that a worker, or else the relay, has dropped a pack."""
        if worker is None:
            self.at_relay.discard(pack)
        else:
            self._sent.discard((worker, pack))

    async def prepare(self, entry: OpenSweep, trial: Trial, workers: list[str]) -> None:
        revision, pack = trial.revision, entry.pack(trial.revision)
        if not await self.share_files(entry, revision):
            for worker in workers:
                if (worker, pack) not in self._sent:
                    files = _files(entry, revision)
                    await self._send_by_storage(entry, worker, revision, files)
                    await self._send_directly(entry, worker, pack, files)
                    self._sent.add((worker, pack))
        if not await self.share_checkpoint(entry, trial, revision):
            for worker in workers:
                await self._send_directly(entry, worker, pack, _checkpoint(entry, trial, revision))

    async def share_files(self, entry: OpenSweep, revision: int) -> bool:
        """Give the relay what a revision ships, and return whether it took that."""
        pack = entry.pack(revision)
        async with self._turns[pack]:
            if pack not in self.at_relay and pack not in self.too_large:
                was_taken = await self._share(entry, pack, _files(entry, revision))
                (self.at_relay if was_taken else self.too_large).add(pack)
        return pack in self.at_relay

    async def share_checkpoint(self, entry: OpenSweep, trial: Trial, revision: int) -> bool:
        files = _checkpoint(entry, trial, revision)
        for sha256 in files:
            async with self._turns[sha256]:
                if not await self._share(entry, sha256, files):
                    self.has_large_checkpoints.add(entry.id)
                    return False
        return True

    async def _share(self, entry: OpenSweep, name: str, files: dict[str, _File]) -> bool:
        relay = self._link.relay
        sizes = {sha256: file.size for sha256, file in files.items()}
        offer = await relay.offer(pack=name, sweep=entry.id, sizes=sizes)
        offset, shared = offer["received"], set(offer["shared"])
        pack = _Pack([file for sha256, file in files.items() if sha256 not in shared])
        while offset is not None and offset < pack.size:
            entry.show_copying(offset, pack.size)
            data = await asyncio.to_thread(pack.read, offset, self._pace.size)
            await self._pace.time(len(data), relay.put(pack=name, offset=offset, data=data))
            offset += len(data)
        entry.show_copying(pack.size, pack.size)
        return offset is not None

    async def _send_by_storage(
        self, entry: OpenSweep, worker: str, revision: int, files: dict[str, _File]
    ) -> None:
        if (url := entry.storage(_SNAPSHOT)) is None or entry.id in self._unstorable:
            return
        agent, env = self._link.agent(worker), entry.env(revision)
        answer = await agent.missing(sweep=entry.id, pack=entry.pack(revision), blobs=list(files))
        if not (large := [sha256 for sha256 in answer["blobs"] if files[sha256].size >= _LARGE]):
            return
        async with self._turns[url]:
            _, stored = self._in_storage.setdefault(entry.id, (entry, set()))
            steps = [
                ["put", files[sha256].path, sha256] for sha256 in large if sha256 not in stored
            ]
            if steps and entry.id not in self._unstorable:
                try:
                    await storage.run(sys.executable, env, url, steps, _STORAGE_TIMEOUT)
                except (storage.StorageError, OSError):
                    self._unstorable.add(entry.id)
                stored.update(large)
        code = entry.sweep.revisions.numbered(revision).code
        python = code.executable if entry.sweep.spec.profile.shares_python else None
        while entry.id not in self._unstorable:
            if (await agent.fetch(url=url, python=python, env=env, blobs=large))["is_over"]:
                return

    def tidy(self) -> None:
        """Delete from `storage` the files of the sweeps that no longer run."""
        for name, (entry, _) in list(self._in_storage.items()):
            if not entry.sweep.is_active:
                del self._in_storage[name]
                _removals.add(task := asyncio.create_task(_remove_from_storage(entry)))
                task.add_done_callback(_removals.discard)

    async def _send_directly(
        self, entry: OpenSweep, worker: str, pack: str, files: dict[str, _File]
    ) -> None:
        sender = self._senders.setdefault(worker, BlobSender(self._link.agent(worker)))
        await sender.send(entry.id, pack, list(files), files.__getitem__, entry.show_copying)


async def _remove_from_storage(entry: OpenSweep) -> None:
    with contextlib.suppress(storage.StorageError):
        url, steps = entry.storage() or "", [["remove", _SNAPSHOT]]
        await storage.run(sys.executable, entry.env(), url, steps, _STORAGE_TIMEOUT)


def _files(entry: OpenSweep, revision: int) -> dict[str, _File]:
    sizes = entry.sweep.revisions.numbered(revision).code.blobs()
    folder = str(entry.folder.blob(""))
    return {sha256: _File(f"{folder}/{sha256}", size) for sha256, size in sizes.items()}


def _checkpoint(entry: OpenSweep, trial: Trial, revision: int) -> dict[str, _File]:
    known = entry.sweep.revisions.checkpoint(trial, revision)
    if known is None or known["stored"]:
        return {}
    path = entry.folder.trial(trial.id).checkpoint(known["attempt"], known["number"])
    try:
        return {known["sha256"]: _File(str(path), path.stat().st_size)}
    except OSError as error:
        raise Undeliverable(f"{path}: {error.strerror}") from None
