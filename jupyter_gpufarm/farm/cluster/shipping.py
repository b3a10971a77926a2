"""Sends a sweep's files and checkpoints to the cluster, for `Orders` and the `Lender`."""

import asyncio
import bisect
import itertools
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...core.trial import Trial
from ...remote.wire.sending import BlobSender, Pace, Undeliverable
from ..sweeps.open_sweeps import OpenSweep
from .relay_link import RelayLink


class _File(NamedTuple):
    """A blob in the sweep's folder."""

    path: Path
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

    Those that the relay has no room for go through it to each worker that gets a trial.
    """

    def __init__(self, link: RelayLink) -> None:
        self.at_relay: set[str] = set()  # the sweeps whose files it has, by id
        self.too_large: set[str] = set()  # and those that it has refused
        self.has_large_checkpoints: set[str] = set()  # the sweeps with one that it has refused
        self._link, self._pace = link, Pace()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by pack
        self._senders: dict[str, BlobSender] = {}  # by worker
        self._sent: set[tuple[str, str]] = set()  # the workers that got a sweep's files directly

    def is_ready(self, entry: OpenSweep, trial: Trial, workers: list[str]) -> bool:
        """Tell whether a trial can be started on these workers with nothing sent first."""
        has_files = entry.id in self.at_relay or all((w, entry.id) in self._sent for w in workers)
        return has_files and (trial.checkpoint is None or trial.checkpoint["stored"])

    async def prepare(self, entry: OpenSweep, trial: Trial, workers: list[str]) -> None:
        if not await self.share_files(entry):
            for worker in workers:
                if (worker, entry.id) not in self._sent:
                    await self._send_directly(entry, worker, _files(entry))
                    self._sent.add((worker, entry.id))
        if not await self.share_checkpoint(entry, trial):
            for worker in workers:
                await self._send_directly(entry, worker, _checkpoint(entry, trial))

    async def share_files(self, entry: OpenSweep) -> bool:
        """Give the relay what the sweep ships, and return whether it took that."""
        async with self._turns[entry.id]:
            if entry.id not in self.at_relay and entry.id not in self.too_large:
                was_taken = await self._share(entry, entry.id, _files(entry))
                (self.at_relay if was_taken else self.too_large).add(entry.id)
        return entry.id in self.at_relay

    async def share_checkpoint(self, entry: OpenSweep, trial: Trial) -> bool:
        files = _checkpoint(entry, trial)
        for sha256 in files:
            async with self._turns[sha256]:
                if not await self._share(entry, sha256, files):
                    self.has_large_checkpoints.add(entry.id)
                    return False
        return True

    async def _share(self, entry: OpenSweep, name: str, files: dict[str, _File]) -> bool:
        relay, pack = self._link.relay, _Pack(list(files.values()))
        sizes = {sha256: file.size for sha256, file in files.items()}
        offset = (await relay.offer(pack=name, sweep=entry.id, sizes=sizes))["received"]
        while offset is not None and offset < pack.size:
            entry.show_copying(offset, pack.size)
            data = await asyncio.to_thread(pack.read, offset, self._pace.size)
            await self._pace.time(len(data), relay.put(pack=name, offset=offset, data=data))
            offset += len(data)
        entry.show_copying(pack.size, pack.size)
        return offset is not None

    async def _send_directly(self, entry: OpenSweep, worker: str, files: dict[str, _File]) -> None:
        sender = self._senders.setdefault(worker, BlobSender(self._link.agent(worker)))
        await sender.send(list(files), files.__getitem__, entry.show_copying)


def _files(entry: OpenSweep) -> dict[str, _File]:
    sizes = entry.sweep.spec.code.blobs()
    return {sha256: _File(entry.folder.blob(sha256), size) for sha256, size in sizes.items()}


def _checkpoint(entry: OpenSweep, trial: Trial) -> dict[str, _File]:
    known = trial.checkpoint
    if known is None or known["stored"]:
        return {}
    path = entry.folder.trial(trial.id).checkpoint(known["attempt"], known["number"])
    try:
        return {known["sha256"]: _File(path, path.stat().st_size)}
    except OSError as error:
        raise Undeliverable(f"{path}: {error.strerror}") from None
