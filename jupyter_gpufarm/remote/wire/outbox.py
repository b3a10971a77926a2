"""Numbered events, kept until their reader says that it has them."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable
from typing import IO, NamedTuple

from .protocol import CHUNK, POLL, Body, Message

_BATCH = 4 * CHUNK
_OVERHEAD = 500  # about what an event weighs without its data


class _Held(NamedTuple):
    body: Body
    born: float
    data: bytes | int  # or its offset in the spool


class Outbox:
    """Data beyond `memory` bytes waits in a temporary file. Writers bound it by `size`."""

    def __init__(self, memory: int) -> None:
        self.size = 0
        self.newest = 0
        self._memory = memory
        self._held: deque[_Held] = deque()
        self._spool: IO[bytes] | None = None
        self._waiting: dict[asyncio.Future[None], Callable[[], bool]] = {}

    def put(self, body: Body, data: bytes = b"") -> None:
        kept: bytes | int = data
        if data and self.size > self._memory:
            with contextlib.suppress(OSError):  # with a full disk, memory is all there is
                kept = self._to_spool(data)
        self.newest += 1
        self.size += len(data) + _OVERHEAD
        # Ages, not times, cross between hosts: their clocks need not agree.
        born = time.monotonic() - body.get("age", 0)
        self._held.append(_Held({**body, "n": self.newest, "size": len(data)}, born, kept))
        self._wake()

    def holds(self, kind: str) -> bool:
        return any(held.body["type"] == kind for held in self._held)

    def drop(self, stored: int) -> None:
        while self._held and self._held[0].body["n"] <= stored:
            self.size -= self._held.popleft().body["size"] + _OVERHEAD
        if not self._held and self._spool is not None:
            self._spool.close()
            self._spool = None
        self._wake()

    async def take(self, after: int, stored: int, gathering: float = 0) -> Message:
        """Drop the events up to `stored`, and answer with those that follow `after`."""
        self.drop(stored)
        await self.until(lambda: bool(self._held) and self.newest > after, POLL)
        if gathering:
            await self.until(lambda: self.newest > after + 1, gathering)
        unread = min(len(self._held), max(0, self.newest - after))
        bodies, chunks, weight, now = [], [], 0, time.monotonic()
        for held in itertools.islice(self._held, len(self._held) - unread, None):
            if weight >= _BATCH:
                break
            bodies.append({**held.body, "age": now - held.born})
            chunks.append(self._data(held))
            weight += held.body["size"] + _OVERHEAD
        more = len(bodies) < unread
        return Message({"events": bodies, "more": more}, b"".join(chunks))

    async def until(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Wait until `condition` holds, looking whenever events come or go."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + timeout
        # With bare futures: the task that `wait_for` makes would be much of a short trial's cost.
        while not condition() and loop.time() < deadline:
            woken = loop.create_future()
            timer = loop.call_at(deadline, _resolve, woken)
            self._waiting[woken] = condition
            try:
                await woken
            finally:
                timer.cancel()
                del self._waiting[woken]
        return condition()

    def _wake(self) -> None:
        for woken, condition in self._waiting.items():
            if condition():
                _resolve(woken)

    def _to_spool(self, data: bytes) -> int:
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
        offset = self._spool.seek(0, os.SEEK_END)
        self._spool.write(data)
        self._spool.flush()
        return offset

    def _data(self, held: _Held) -> bytes:
        if isinstance(held.data, bytes):
            return held.data
        assert self._spool is not None
        return os.pread(self._spool.fileno(), held.body["size"], held.data)


def _resolve(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)
