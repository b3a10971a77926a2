"""Sends large data in pieces that suit the link, so that no call runs into its timeout."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Protocol, TypeVar

from .protocol import CHUNK, AgentCalls, BlobPiece, RemoteError

_SMALLEST, _FIRST, _LARGEST = CHUNK // 64, CHUNK // 4, 4 * CHUNK
_SECONDS = 2.0  # that a piece should take
_PER_BLOB = 2048  # making a file takes about as long as sending so many bytes
_Answer = TypeVar("_Answer")
Progress = Callable[[int, int], None]  # is told the bytes sent so far, and those in all


class Undeliverable(Exception):
    """Sending it again would fail in the same way, so the attempt fails."""

    @property
    def error(self) -> str:
        return f"It could not be handed to the worker: {self}."


class Source(Protocol):
    """The content of a blob."""

    @property
    def size(self) -> int: ...

    def read(self, offset: int, most: int) -> bytes: ...


class Pace:
    """Learns the size of piece that one link carries in about two seconds."""

    def __init__(self) -> None:
        self.size = _FIRST

    async def time(self, size: int, call: Awaitable[_Answer]) -> _Answer:
        """Wait for a call that sends `size` bytes."""
        began = time.monotonic()
        try:
            answer = await call
        except (OSError, RemoteError):
            self.size = max(_SMALLEST, self.size // 4)
            raise
        if size >= self.size:  # the time of a short piece is mostly latency
            fitting = int(size * _SECONDS / max(time.monotonic() - began, _SECONDS / 4))
            self.size = max(_SMALLEST, min(fitting, _LARGEST))
        return answer


class BlobSender:
    """Sends one agent the blobs that it lacks. After an error it goes on where it stopped."""

    def __init__(self, agent: AgentCalls) -> None:
        self._agent, self._pace, self._turn = agent, Pace(), asyncio.Lock()
        self._offsets: dict[str, int] = {}

    async def send(
        self,
        sweep: str,
        pack: str,
        blobs: list[str],
        source_of: Callable[[str], Source],
        progress: Progress,
    ) -> None:
        async with self._turn:
            missing = (await self._agent.missing(sweep=sweep, pack=pack, blobs=blobs))["blobs"]
            await self._send_all({sha256: source_of(sha256) for sha256 in missing}, progress)

    async def _send_all(self, sources: Mapping[str, Source], progress: Progress) -> None:
        waiting, total = deque(sources), sum(source.size for source in sources.values())
        sent = sum(self._offsets.get(sha256, 0) for sha256 in sources)
        while waiting:
            progress(sent, total)
            pieces = self._next_pieces(waiting, sources)
            data = await asyncio.to_thread(_read, pieces, sources)
            weight = len(data) + _PER_BLOB * len(pieces)
            receipt = await self._pace.time(weight, self._agent.put(pieces=pieces, data=data))
            for piece in pieces:
                self._offsets[piece["sha256"]] = piece["offset"] + piece["size"]
                if piece["last"] or "failed" in receipt:
                    del self._offsets[waiting.popleft()]
            if "failed" in receipt:
                raise Undeliverable(receipt["failed"])
            sent += len(data)
        progress(total, total)

    def _next_pieces(
        self, waiting: Iterable[str], sources: Mapping[str, Source]
    ) -> list[BlobPiece]:
        """Fill one call: with many small blobs, or with a part of a large one."""
        pieces, room = [], self._pace.size
        for sha256 in waiting:
            offset = self._offsets.get(sha256, 0)
            rest = sources[sha256].size - offset
            size = min(rest, room)
            pieces.append(BlobPiece(sha256=sha256, offset=offset, size=size, last=size == rest))
            if (room := room - size - _PER_BLOB) <= 0:
                break
        return pieces


def _read(pieces: list[BlobPiece], sources: Mapping[str, Source]) -> bytes:
    return b"".join(sources[each["sha256"]].read(each["offset"], each["size"]) for each in pieces)
