"""What the server, the relay and the agents say to each other.

A message is a JSON object and some bytes, carried by `lines`. Nothing is pickled,
so the three may run different versions of Python. docs/internals.md lists the messages.
"""

from __future__ import annotations

from typing import Any, NamedTuple

VERSION = 3
HANDLER = "gpufarm"
CHUNK = 1 << 20
POLL = 1.0  # the longest that a request for events waits for the first

# The files that grow while an attempt runs, by the names that they have once stored.
STREAMS = {
    "log": "log.txt",
    "reports": "reports.jsonl",
    "gpu": "gpu.jsonl",
    "resumed": "resumed.json",
}

Body = dict[str, Any]


class Message(NamedTuple):
    body: Body
    data: bytes = b""


class RemoteError(Exception):
    """The other side understood the call and could not carry it out."""


def events_of(reply: Message) -> list[Message]:
    """The events in an answer of `Outbox.take`."""
    events, start = [], 0
    for body in reply.body["events"]:
        events.append(Message(body, reply.data[start : start + body["size"]]))
        start += body["size"]
    return events
