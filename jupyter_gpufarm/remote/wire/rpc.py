"""Turns the typed calls of `protocol` into messages and back. Only here are their types lost.

Arguments and answers travel as JSON, except for one named `data`, which is the message's bytes.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from .protocol import Message, RemoteError


class Stub:
    """Stands for a remote `RelayCalls` or `AgentCalls`. Annotate it as one, for mypy to check."""

    def __init__(self, send: Callable[[Message], Awaitable[Message]]) -> None:
        self._send = send

    def __getattr__(self, name: str) -> Any:
        async def call(**arguments: object) -> dict[str, Any]:
            return as_fields(await self._send(as_message({"call": name, **arguments})))

        return call


async def dispatch(calls: type, receiver: object, message: Message) -> Message:
    """Carry out a message on `receiver`, if it names one of the methods of `calls`."""
    arguments = as_fields(message)
    name = arguments.pop("call")
    if name.startswith("_") or name not in vars(calls):
        raise RemoteError(f"There is no call named {name!r}.")
    return as_message(await getattr(receiver, name)(**arguments) or {})


def as_message(fields: Mapping[str, Any]) -> Message:
    body = dict(fields)
    return Message(body, body.pop("data", b""))


def as_fields(message: Message) -> dict[str, Any]:
    return {**message.body, "data": message.data} if message.data else dict(message.body)
