"""Reads what an attempt has added to its log, reports and telemetry, and masks secrets."""

import contextlib
import ctypes
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..job import SHORTEST_SECRET
from ..wire.protocol import CHUNK

LOG_LIMIT = 50 << 20
_KEPT_END = 64 << 20  # the trial's own search for metrics may be this far behind
_PUNCH_HOLE = 3  # FALLOC_FL_PUNCH_HOLE with FALLOC_FL_KEEP_SIZE
_fallocate = ctypes.CDLL(None).fallocate


class Tail:
    """Follows a growing file. Beyond `limit` bytes it gives only the last megabyte, at the end."""

    def __init__(self, path: Path, limit: int | None = None, secrets: Sequence[str] = ()) -> None:
        self.path = path
        self._secrets = secrets
        self._limit = limit
        self._sent = 0

    def size(self) -> int:
        try:
            return os.stat(self.path).st_size
        except FileNotFoundError:
            return 0

    def free_the_middle(self) -> None:
        """Give back the disk under what will never be sent. Offsets stay as they are."""
        start = (self._limit or 0) + CHUNK
        length = self.size() - _KEPT_END - start
        if self._limit and length > 0:
            with contextlib.suppress(OSError), open(self.path, "r+b") as file:
                _fallocate(
                    file.fileno(), _PUNCH_HOLE, ctypes.c_int64(start), ctypes.c_int64(length)
                )

    def pieces(self, final: bool) -> Iterator[tuple[int, bytes]]:
        """Yield the new pieces with their offsets."""
        size = self.size()
        end = min(size, self._limit or size)
        while self._sent < end and (data := self._read(self._sent, min(CHUNK, end - self._sent))):
            self._sent += len(data)
            yield self._sent - len(data), data
        if final and size > end:
            start = max(end, size - CHUNK)
            gap = f"\n[{start - end:,} bytes of output are left out here]\n" * (start > end)
            yield end, gap.encode() + self._read(start, CHUNK)

    def _read(self, offset: int, size: int) -> bytes:
        # With a margin, in case a secret lies across the edge of the piece.
        margin = max((len(secret.encode()) for secret in self._secrets), default=0)
        start = max(0, offset - margin)
        with open(self.path, "rb") as file:
            file.seek(start)
            data = masked(file.read(offset - start + size + margin), self._secrets)
        return data[offset - start :][:size]


def masked(data: bytes, secrets: Sequence[str]) -> bytes:
    """Replace each secret with as many stars, so that offsets stay the same."""
    for secret in (text.encode() for text in secrets if len(text) >= SHORTEST_SECRET):
        data = data.replace(secret, b"*" * len(secret))
    return data
