"""Carries messages between the server, the relay and the agents.

Each connection begins as one of Dask's, so it is routed and encrypted as the cluster's own are.
One call to our handler takes it over. From then on a message is two lengths, JSON and bytes,
because Dask's own framing makes an empty trial a seventh slower.
"""

import asyncio
import contextlib
import json
import struct
import traceback
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from .protocol import HANDLER, Message, RemoteError

_LENGTHS = struct.Struct("!QQ")
_CONNECT = 10.0
_SPARE = 8
_READY = "ready"
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def handler(answer: Callable[[Message], Awaitable[Message]]) -> Callable[..., Any]:
    """Make a Dask handler that passes each call to `answer`. Errors travel as text."""

    async def serve(comm: Any) -> None:
        with contextlib.suppress(OSError):
            await comm.write(_READY)
            stream = comm.stream
            while True:
                message = await _read(stream)
                try:
                    reply = _encoded(await answer(message))
                except Exception as error:
                    if not isinstance(error, RemoteError):
                        traceback.print_exc()
                    reply = _encoded(Message({"refused": str(error) or type(error).__name__}))
                stream.write(reply)
        comm.abort()

    return serve


class NotOurs(ConnectionError):
    """Dask answers there, and no handler of this version does."""


class Peer:
    """A relay or agent to call. Calls raise OSError for no answer, RemoteError for a refusal."""

    def __init__(self, address: str, connection_args: Mapping[str, Any]) -> None:
        self._address, self._connection_args = address, connection_args
        self._spare: list[Any] = []
        self._busy: set[Any] = set()
        self._connecting: set[asyncio.Task[Any]] = set()
        self._closed = False

    async def call(self, message: Message, timeout: float) -> Message:
        comm = self._take_spare() or await self._open()
        self._busy.add(comm)
        clock = asyncio.get_running_loop().call_later(timeout, comm.abort)
        try:
            comm.stream.write(_encoded(message))
            reply = await _read(comm.stream)
        except BaseException:
            comm.abort()
            raise
        finally:
            clock.cancel()
            self._busy.discard(comm)
        if len(self._spare) < _SPARE:
            self._spare.append(comm)
        else:
            comm.abort()
        if "refused" in reply.body:
            raise RemoteError(reply.body["refused"])
        return reply

    async def ask_dask(self, operation: str, fields: Mapping[str, Any], timeout: float) -> Any:
        """Call one of Dask's own handlers. Nothing in the answer is unpickled."""
        comm, answer = await self._connect({"op": operation, **fields}, timeout)
        comm.abort()
        return answer

    def close(self) -> None:
        """Make the calls under way fail at once, and all later ones too."""
        self._closed = True
        for task in self._connecting:
            task.cancel()
        for comm in (*self._spare, *self._busy):
            comm.abort()

    def _take_spare(self) -> Any:
        while self._spare:
            if not (comm := self._spare.pop()).closed():
                return comm
            comm.abort()
        return None

    async def _open(self) -> Any:
        comm, answer = await self._connect({"op": HANDLER}, _CONNECT)
        if answer != _READY or self._closed:
            comm.abort()
            raise (ConnectionError if self._closed else NotOurs)("It does not take our calls.")
        return comm

    async def _connect(self, request: dict[str, Any], timeout: float) -> tuple[Any, Any]:
        if not self._closed:
            task = asyncio.create_task(self._connect_and_ask(request, timeout))
            self._connecting.add(task)
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError:
                if not task.cancel() and not task.cancelled() and not task.exception():
                    task.result()[0].abort()
                raise
            finally:
                self._connecting.discard(task)
            if not task.cancelled():
                return task.result()
        raise ConnectionError("The connection was closed.")

    async def _connect_and_ask(self, request: dict[str, Any], timeout: float) -> tuple[Any, Any]:
        from distributed.comm.core import connect

        try:
            async with asyncio.timeout(2 * _CONNECT):
                comm = await connect(self._address, timeout=_CONNECT, **self._connection_args)
        except ValueError as error:  # Tornado's, if the line is cut just before TLS begins
            raise ConnectionError(str(error)) from error
        try:
            async with asyncio.timeout(timeout):
                await comm.write({**request, "serializers": ["msgpack"]})
                return comm, await comm.read(deserializers=["msgpack"])
        except BaseException:
            comm.abort()
            raise


def _encoded(message: Message) -> bytes:
    body = _as_json(message.body).encode()
    return b"".join((_LENGTHS.pack(len(body), len(message.data)), body, message.data))


async def _read(stream: Any) -> Message:
    """Read one message. The two sides take turns, so all that has arrived belongs to it."""
    start = await stream.read_bytes(1 << 16, partial=True)
    if len(start) < _LENGTHS.size:
        start += await stream.read_bytes(_LENGTHS.size - len(start))
    body, data = _LENGTHS.unpack_from(start)
    end = _LENGTHS.size + body
    missing = end + data - len(start)
    whole = start + await stream.read_bytes(missing) if missing else start
    return Message(json.loads(whole[_LENGTHS.size : end].decode()), whole[end:])
