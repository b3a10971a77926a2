"""The first worker's line to one of a trial's other workers."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any

from ..wire.protocol import Body, Message, RemoteError, events_of
from ..wire.transport import Peer
from .follower import SILENCE

_TIMEOUT = 15.0


class Gone(Exception):
    """The worker, or its part of the attempt, is no more."""


class Unreachable(Exception):
    """The worker is there, and has never answered."""


class Partner:
    """`worker` is this Dask worker. Its connections are encrypted as the cluster's are."""

    def __init__(self, worker: Any, address: str | None, key: str) -> None:
        self.introduction: Body | None = None
        self.address = address
        self._worker, self._key = worker, key
        self._peer = Peer(address or "", worker.connection_args)
        self._heard: float | None = None

    async def follow(self, told: Callable[[], Body], hear: Callable[[Body, bytes], None]) -> Body:
        """Pass its events to `hear`, and give the last one, `ended`."""
        with contextlib.closing(self._peer):
            return await self._follow(told, hear)

    async def _follow(self, told: Callable[[], Body], hear: Callable[[Body, bytes], None]) -> Body:
        after = 0
        while True:
            for event, data in events_of(await self._insist(told, after)):
                after = event["n"]
                if event["type"] == "ended":
                    with contextlib.suppress(OSError, RemoteError):
                        await self._call({"bye": True}, after)
                    return event
                if event["type"] == "ready":
                    self.introduction = event
                hear(event, data)

    async def _insist(self, told: Callable[[], Body], after: int) -> Message:
        began = time.monotonic()
        while self.address is not None:
            try:
                return await self._call(told(), after)
            except RemoteError:
                break
            except OSError:
                await asyncio.sleep(0.5)
            if not await self._is_listed():
                break
            if time.monotonic() - began > SILENCE:
                raise Gone if self._heard else Unreachable
        raise Gone

    async def _call(self, told: Body, after: int) -> Message:
        body = {"call": "part", "key": self._key, "told": told, "after": after}
        answer = await self._peer.call(Message(body), _TIMEOUT)
        self._heard = time.monotonic()
        return answer

    async def _is_listed(self) -> bool:
        with contextlib.suppress(OSError):
            asking = self._worker.scheduler.ncores(workers=[self.address])
            return bool(await asyncio.wait_for(asking, _TIMEOUT))
        return True
