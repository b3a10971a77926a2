"""Calls over a real Dask connection."""

import asyncio
import contextlib
import random

import pytest
from distributed.core import Server

from jupyter_gpufarm.remote.wire import transport
from jupyter_gpufarm.remote.wire.protocol import HANDLER, Message, RemoteError

TIMEOUT = 60


@contextlib.asynccontextmanager
async def served():
    """A peer that echoes, and an event that is set once a call to it hangs."""
    hanging, over = asyncio.Event(), asyncio.Event()

    async def answer(message):
        if "refuse" in message.body:
            raise RemoteError(message.body["refuse"])
        if "hang" in message.body:
            hanging.set()
            await over.wait()
        return message

    async with Server({HANDLER: transport.handler(answer)}) as server:
        await server.listen("tcp://127.0.0.1:0")
        with contextlib.closing(transport.Peer(server.address, {})) as peer:
            yield peer, hanging
        over.set()


def test_messages_of_any_size_come_back_whole_and_to_their_caller():
    sizes = [0, 1, *range(65_480, 65_540), 5 << 20]
    data = random.Random(0).randbytes(max(sizes))
    messages = [Message({"n": n, "é": "\ud800"}, data[:n]) for n in sizes]
    messages.append(Message({"long": "x" * 300_000}, b"end"))

    async def main():
        async with served() as (peer, _):
            one_by_one = [await peer.call(message, TIMEOUT) for message in messages]
            together = await asyncio.gather(*(peer.call(each, TIMEOUT) for each in messages[-12:]))
            return one_by_one, together

    assert asyncio.run(main()) == (messages, messages[-12:])


def test_a_refusal_or_a_timeout_does_not_spoil_the_next_call():
    async def main():
        async with served() as (peer, _):
            with pytest.raises(RemoteError, match="no room"):
                await peer.call(Message({"refuse": "no room"}), TIMEOUT)
            with pytest.raises(OSError, match="closed"):
                await peer.call(Message({"hang": True}), 0.05)
            return await peer.call(Message({"next": 1}), TIMEOUT)

    assert asyncio.run(main()).body == {"next": 1}


def test_a_handler_of_another_version_is_told_from_a_dead_one():
    async def main():
        async with Server({HANDLER: lambda body, data: None}) as server:
            await server.listen("tcp://127.0.0.1:0")
            await transport.Peer(server.address, {}).call(Message({}), TIMEOUT)

    with pytest.raises(transport.NotOurs):
        asyncio.run(main())


def test_closing_fails_the_calls_under_way_and_later_ones():
    async def main():
        async with served() as (peer, hanging):
            calls = [asyncio.create_task(peer.call(Message({"hang": True}), 600))]
            await hanging.wait()
            calls.append(asyncio.create_task(peer.call(Message({"hang": True}), 600)))
            await asyncio.sleep(0)  # it is still connecting
            peer.close()
            calls.append(peer.call(Message({}), 600))
            return await asyncio.gather(*calls, return_exceptions=True)

    assert [isinstance(result, OSError) for result in asyncio.run(main())] == [True] * 3
