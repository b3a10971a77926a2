"""Starts the agent on one worker, and carries its calls and events for the relay."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from distributed.protocol.serialize import deserialize

from ..wire.bundle import boot_call
from ..wire.protocol import AgentCalls, Event, Joined, Message, Order, RemoteError, unpack
from ..wire.rpc import Stub
from ..wire.transport import Peer

_TIMEOUT = 30.0


class WorkerProxy:
    """What the relay knows of one worker, and its connection to that worker's agent."""

    def __init__(self, scheduler: Any, address: str) -> None:
        self.id = uuid.uuid4().hex[:12]  # a restarted worker may come back at the same address
        self.address = address
        self.agent: AgentCalls = Stub(self.send)
        self.joined: Joined | None = None
        self.busy = False
        self.dismissed = False
        self._rpc = scheduler.rpc(address)
        self._peer = Peer(address, scheduler.connection_args)
        self._starts: list[Order] | None = None  # a list while the next `take` is held back

    async def send(self, message: Message) -> Message:
        try:
            return await self._peer.call(message, _TIMEOUT)
        except OSError as error:
            raise RemoteError(f"The worker does not answer: {error}") from None

    def close(self) -> None:
        self._peer.close()

    def start_with_next_take(self, orders: list[Order]) -> bool:
        """Add orders to the next `take`, which saves a call. Return False if one is under way."""
        self.busy = True
        if self._starts is not None:
            self._starts += orders
        return self._starts is not None

    async def poll(
        self,
        archive: bytes,
        wait_for_room: Callable[[], Awaitable[bool]],
        emit: Callable[[Event, bytes], None],
        wait_for_orders: Callable[[], Awaitable[object]],
    ) -> None:
        """Start the agent, then pass its events to `emit` until cancelled."""
        if problem := await self._boot(archive):
            self.joined = {
                "type": "joined",
                "worker": self.id,
                "host": self.address,
                "problem": f"A worker could not run our agent: {problem}.",
            }
            emit(self.joined, b"")
            return
        after = 0
        starts: list[Order] = []
        while True:
            attended = await wait_for_room()
            try:
                batch = await self.agent.take(after=after, attended=attended, starts=starts)
            except RemoteError:
                await asyncio.sleep(0.5)  # until it answers, or the scheduler drops it
                continue
            for event, data in unpack(batch):
                after = event["n"]
                event["worker"] = self.id
                if event["type"] == "joined":
                    self.joined = event
                self.dismissed |= event["type"] == "leaving"
                if attended or event["type"] != "sample":
                    emit(event, data)
            self.busy, starts = batch["busy"] or batch["more"], []
            if attended and any(event["type"] == "ended" for event in batch["events"]):
                self._starts = starts  # a device is free, so an order is likely to come
                await wait_for_orders()
                self._starts = None

    async def _boot(self, archive: bytes) -> str:
        """Start the agent, and return why that failed, or ""."""
        while True:
            try:
                call = self._rpc.run(**boot_call(archive, "agent"))
                answer = await asyncio.wait_for(call, _TIMEOUT)
            except (OSError, TimeoutError):
                await asyncio.sleep(0.5)
            except Exception as error:
                return repr(error)
            else:
                if "result" not in answer:
                    return str(answer.get("exception_text"))
                # A scheduler leaves what it receives serialized.
                return str(deserialize(answer["result"].header, answer["result"].frames))
