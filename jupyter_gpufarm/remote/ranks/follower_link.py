"""Connects a trial's first worker to one of its other workers."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any

from ..wire.protocol import AgentCalls, Batch, Directions, Ended, Event, Ready, RemoteError, unpack
from ..wire.rpc import Stub
from ..wire.transport import Peer
from .follower import SILENCE

_TIMEOUT = 15.0


class Gone(Exception):
    """The worker has left, or has given up its part of the attempt."""


class Unreachable(Exception):
    """The worker is there, and has never answered."""


class FollowerLink:
    """Polls the `Follower` at `address`, over the encrypted connections of this Dask `worker`."""

    def __init__(self, worker: Any, address: str | None, key: str) -> None:
        self.ready: Ready | None = None
        self._worker, self._address, self._key = worker, address, key
        self._peer = Peer(address or "", worker.connection_args)
        self._agent: AgentCalls = Stub(lambda message: self._peer.call(message, _TIMEOUT))
        self._after = 0  # the number of the last event read
        self._has_answered = False

    async def follow(
        self, directions: Callable[[], Directions], on_event: Callable[[Event, bytes], None]
    ) -> Ended:
        """Pass the follower's events to `on_event`, and return the last one."""
        with contextlib.closing(self._peer):
            while True:
                for event, data in unpack(await self._poll(directions)):
                    self._after = event["n"]
                    if event["type"] == "ended":
                        with contextlib.suppress(OSError, RemoteError):
                            await self._call({"bye": True})
                        return event
                    if event["type"] == "ready":
                        self.ready = event
                    on_event(event, data)

    async def _poll(self, directions: Callable[[], Directions]) -> Batch:
        """Call until the follower answers, or is found to be gone."""
        began = time.monotonic()
        while self._address is not None:
            try:
                return await self._call(directions())
            except RemoteError:
                break
            except OSError:
                await asyncio.sleep(0.5)
            if not await self._is_listed():
                break
            if time.monotonic() - began > SILENCE:
                raise Gone if self._has_answered else Unreachable
        raise Gone

    async def _call(self, told: Directions) -> Batch:
        batch = await self._agent.part(key=self._key, told=told, after=self._after)
        self._has_answered = True
        return batch

    async def _is_listed(self) -> bool:
        with contextlib.suppress(OSError):
            asking = self._worker.scheduler.ncores(workers=[self._address])
            return bool(await asyncio.wait_for(asking, _TIMEOUT))
        return True
