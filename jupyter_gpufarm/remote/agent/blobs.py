"""Keeps the files that the server has sent to this worker."""

import asyncio
import contextlib
import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..wire.protocol import DAMAGED, BlobPiece, RemoteError

_KEEP = 600.0  # seconds after the last sweep that needed them, since a launch is often repeated
_SETTLE = 5.0  # the least of that, if room is short: the relay may not have named the sweep yet
_ROOM = 4  # unneeded blobs stay only while so many times their size is free


def sha256_of(path: Path | str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class _Claim:
    """The blobs that this worker keeps for one pack."""

    sweep: str
    blobs: set[str] = field(default_factory=set)
    needed_at: float = 0.0
    size: int | None = None  # counted once it is no longer needed


class Blobs:
    """A folder of read-only files, each named by the hash of its content. Sweeps share them."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._writing = threading.Lock()  # a piece may come again while its first copy is written
        self._claims: dict[str, _Claim] = {}  # by pack
        self._litter: set[str] = set()  # the blobs that have lost a claim, and are yet to go
        folder.mkdir()

    def path(self, sha256: str) -> str:
        return f"{self._folder}/{sha256}"

    def claim(self, sweep: str, pack: str, blobs: list[str]) -> None:
        """Keep these blobs, whether or not they are here yet, for as long as a sweep needs them."""
        claim = self._claims.setdefault(pack, _Claim(sweep))
        self._litter.difference_update(blobs)
        claim.blobs.update(blobs)
        claim.needed_at, claim.size = time.monotonic(), None

    def is_claimed(self, pack: str) -> bool:
        return pack in self._claims

    def missing(self, blobs: list[str]) -> list[str]:
        """Tell which of these claimed blobs are not here. Blocks."""
        with self._writing:
            return [blob for blob in dict.fromkeys(blobs) if not os.path.exists(self.path(blob))]

    def put_all(self, pieces: list[BlobPiece], data: bytes) -> None:
        start = 0
        for piece in pieces:
            part = data[start : (start := start + piece["size"])]
            self.put(piece["sha256"], piece["offset"], part, piece["last"])

    def put(self, sha256: str, offset: int, data: bytes, last: bool) -> None:
        """Store a piece. After the last one, check the hash and give the blob its name."""
        with self._writing:
            if not os.path.exists(self.path(sha256)):
                self._write(sha256, offset, data, last)

    def _write(self, sha256: str, offset: int, data: bytes, last: bool) -> None:
        is_whole = last and not offset  # then it needs no draft, as `missing` waits for the lock
        if is_whole and hashlib.sha256(data).hexdigest() != sha256:
            raise RemoteError(DAMAGED)
        path, mode = (
            (self.path(sha256), 0o400) if is_whole else (f"{self.path(sha256)}.part", 0o600)
        )
        try:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                file.seek(offset)
                file.write(data)
        except OSError:
            _remove(path)
            raise
        if last and not is_whole:
            self._name(path, sha256)

    def download_path(self, sha256: str) -> str:
        return f"{self.path(sha256)}.download"

    def take_downloads(self, blobs: list[str]) -> None:
        """Give their names to the downloads that are whole, and delete the others. Blocks."""
        for sha256 in blobs:
            with contextlib.suppress(OSError, RemoteError):
                self._name(self.download_path(sha256), sha256)

    def _name(self, draft: str, sha256: str) -> None:
        if sha256_of(draft) != sha256:
            os.unlink(draft)
            raise RemoteError(DAMAGED)
        os.chmod(draft, 0o400)
        os.rename(draft, self.path(sha256))

    async def release(self, needed: Callable[[str], bool], dropped: Callable[[str], None]) -> None:
        """Delete the blobs that no sweep has `needed` for long, or sooner if room is short."""
        for pack, claim in list(self._claims.items()):
            if needed(claim.sweep):
                claim.needed_at = time.monotonic()
                continue
            since = claim.needed_at
            if claim.size is None:
                claim.size = await asyncio.to_thread(self._size, list(claim.blobs))
            unneeded = time.monotonic() - claim.needed_at
            is_short = shutil.disk_usage(self._folder).free < _ROOM * claim.size
            if claim.needed_at == since and unneeded > (_SETTLE if is_short else _KEEP):
                del self._claims[pack]
                self._litter |= claim.blobs.difference(*(c.blobs for c in self._claims.values()))
                dropped(pack)
        if self._litter:
            await asyncio.to_thread(self._remove_litter)

    def _size(self, blobs: list[str]) -> int:
        size = 0
        for sha256 in blobs:
            with contextlib.suppress(OSError):
                size += os.path.getsize(self.path(sha256))
        return size

    def _remove_litter(self) -> None:
        # The lock makes `missing` wait for a blob that was claimed just as it went.
        with contextlib.suppress(KeyError):
            while True:
                with self._writing:
                    _remove(self.path(self._litter.pop()))
        # Trials unpack captured data beside its blob, under a name that ends with the hash.
        for unpacked in Path(self._folder).glob("data-cache-*"):
            with self._writing:
                if not os.path.exists(self.path(unpacked.stem.rpartition("-")[2])):
                    shutil.rmtree(unpacked, ignore_errors=True)
                    _remove(str(unpacked))


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)
