"""Sends large data in pieces that suit the link, so that no call runs into its timeout."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, TypeVar

from .protocol import CHUNK, AgentCalls, RemoteError

_SMALLEST, _FIRST, _LARGEST = CHUNK // 64, CHUNK // 4, 4 * CHUNK
_SECONDS = 2.0  # that a piece should take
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
        self, blobs: list[str], source_of: Callable[[str], Source], progress: Progress
    ) -> None:
        async with self._turn:
            missing = (await self._agent.missing(blobs=blobs))["blobs"]
            await self._send_all({sha256: source_of(sha256) for sha256 in missing}, progress)

    async def _send_all(self, sources: Mapping[str, Source], progress: Progress) -> None:
        before, total = 0, sum(source.size for source in sources.values())
        for sha256, source in sources.items():
            self._offsets.setdefault(sha256, 0)
            while sha256 in self._offsets:
                progress(before + self._offsets[sha256], total)
                await self._send_piece(sha256, source)
            before += source.size
        progress(total, total)

    async def _send_piece(self, sha256: str, source: Source) -> None:
        offset = self._offsets[sha256]
        data = await asyncio.to_thread(source.read, offset, self._pace.size)
        last = offset + len(data) >= source.size
        call = self._agent.put(sha256=sha256, offset=offset, last=last, data=data)
        receipt = await self._pace.time(len(data), call)
        self._offsets[sha256] += len(data)
        if last or "failed" in receipt:
            del self._offsets[sha256]
        if "failed" in receipt:
            raise Undeliverable(receipt["failed"])
