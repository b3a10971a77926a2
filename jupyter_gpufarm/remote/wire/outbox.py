"""Numbers the events of an agent or the relay, and keeps them until their reader has them."""

import asyncio
import contextlib
import itertools
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from .protocol import CHUNK, POLL, Batch, Event
from .scratch import Extent, Scratch

_BATCH = 4 * CHUNK
_OVERHEAD = 500  # about what an event weighs without its data


class _Held(NamedTuple):
    event: Event
    born: float
    data: bytes | Extent


class Outbox:
    """A queue that spools data beyond `memory` bytes to disk. Writers must watch its `size`."""

    def __init__(self, memory: int) -> None:
        self.size = 0
        self.newest = 0
        self.is_disk_full = False  # then data beyond `memory` stays in memory too
        self._memory = memory
        self._held: deque[_Held] = deque()
        self._spool: Scratch | None = None
        self._changed = asyncio.Event()

    def put(self, event: Event, data: bytes | Extent = b"") -> None:
        size = len(data) if isinstance(data, bytes) else data.size
        if isinstance(data, bytes) and data and self.size > self._memory:
            try:
                self._spool = self._spool or Scratch()
                data = self._spool.append(data)
            except OSError:
                self.is_disk_full = True
        self.newest += 1
        self.size += size + _OVERHEAD
        event = event.copy()
        event["n"], event["size"] = self.newest, size
        self._held.append(_Held(event, time.monotonic() - event.get("age", 0), data))
        self._wake()

    def holds(self, test: Callable[[Event], bool]) -> bool:
        return any(test(held.event) for held in self._held)

    def drop(self, stored: int) -> None:
        while self._held and self._held[0].event["n"] <= stored:
            self.size -= self._held.popleft().event["size"] + _OVERHEAD
        if not self._held:
            self._spool, self.is_disk_full = None, False
        self._wake()

    async def take(self, after: int, stored: int, gathering: float = 0) -> Batch:
        """Drop the events up to `stored`, and return those that follow `after`.

        A lone event waits `gathering` seconds for a second one.
        """
        self.drop(stored)
        await self.until(lambda: bool(self._held) and self.newest > after, POLL)
        if gathering:
            await self.until(lambda: self.newest > after + 1, gathering)
        unread = min(len(self._held), max(0, self.newest - after))
        events, chunks, weight, now = [], [], 0, time.monotonic()
        for held in itertools.islice(self._held, len(self._held) - unread, None):
            if weight >= _BATCH:
                break
            events.append(held.event.copy())
            events[-1]["age"] = now - held.born
            chunks.append(held.data if isinstance(held.data, bytes) else held.data.read(0, _BATCH))
            weight += held.event["size"] + _OVERHEAD
        return {"events": events, "more": len(events) < unread, "data": b"".join(chunks)}

    async def until(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Wait until `condition` holds, checking whenever events come or go."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
        return condition()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()
