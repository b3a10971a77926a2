import asyncio

import pytest

from jupyter_gpufarm.remote.wire import rpc
from jupyter_gpufarm.remote.wire.protocol import AgentCalls, Message, RemoteError


class Receiver:
    async def put(self, *, sha256, offset, last, data=b""):
        return {"offset": offset, "data": data[::-1]}

    async def kill(self, *, key):
        pass

    async def teardown(self):
        raise AssertionError("This is not a call.")


def test_arguments_and_answers_are_json_but_for_the_one_named_data():
    sent = []

    async def send(message):
        sent.extend([message, await rpc.dispatch(AgentCalls, Receiver(), message)])
        return sent[-1]

    agent = rpc.Stub(send)
    answer = asyncio.run(agent.put(sha256="a", offset=4, last=True, data=b"xy"))
    assert answer == {"offset": 4, "data": b"yx"}
    asyncio.run(agent.kill(key="k"))
    assert sent == [
        Message({"call": "put", "sha256": "a", "offset": 4, "last": True}, b"xy"),
        Message({"offset": 4}, b"yx"),
        Message({"call": "kill", "key": "k"}),
        Message({}),
    ]


@pytest.mark.parametrize("name", ["teardown", "__init__"])
def test_a_method_that_the_protocol_does_not_declare_cannot_be_called(name):
    with pytest.raises(RemoteError, match="no call named"):
        asyncio.run(rpc.dispatch(AgentCalls, Receiver(), Message({"call": name})))
