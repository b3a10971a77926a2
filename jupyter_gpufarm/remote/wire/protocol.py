"""Declares every call and event between the server, the relay and the agents.

A message is a JSON object and some bytes. Nothing is pickled, so the three may run different
versions of Python. A call is a method of `RelayCalls` or `AgentCalls`: the receiver inherits from
the class and the caller holds an `rpc.Stub` of it, so mypy checks both against one signature.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, NotRequired, Protocol, TypedDict, TypeGuard, Unpack

from ..job import Evidence

VERSION = 4  # raise it when a relay or an agent that is still running could not follow
HANDLER = "gpufarm"
CHUNK = 1 << 20
POLL = 1.0  # the longest that a `take` waits for its first event

Ending = Literal["done", "failed", "lost", "cancelled"]
Stream = Literal["log", "reports", "gpu", "resumed"]
# The files that grow while an attempt runs, and the names under which they are stored.
STREAMS: dict[Stream, str] = {
    "log": "log.txt",
    "reports": "reports.jsonl",
    "gpu": "gpu.jsonl",
    "resumed": "resumed.json",
}


class Message(NamedTuple):
    """A call or an answer as `transport` carries it."""

    body: dict[str, Any]
    data: bytes = b""


class RemoteError(Exception):
    """The other side understood the call and could not carry it out."""


class RelayCalls(Protocol):
    """What the server asks of the relay. Each call also carries the server's `epoch`."""

    async def attach(self, *, orphan_after: float, keep_results: float) -> Attached:
        """Take over the cluster. Keep these arguments: the version is only told in the answer."""

    async def take(self, *, after: int, stored: int, starts: dict[str, list[Order]]) -> Batch:
        """Return the events that follow number `after`, and forget those up to `stored`."""

    async def status(self, *, stored: int = 0) -> RelayStatus:
        """Tell how many workers are asked for, and how the batch jobs are doing."""

    async def release(self, *, workers: list[str], count: int) -> None:
        """Close these workers, and keep `count` batch jobs."""

    async def forward(
        self, *, worker: str, forward: Mapping[str, object], data: bytes = b""
    ) -> Mapping[str, object]:
        """Pass one of the `AgentCalls` to a worker, and return its answer."""


class AgentCalls(Protocol):
    """What the server, the relay and other agents ask of an agent. Each is safe to repeat."""

    async def take(self, *, after: int, attended: bool, starts: list[Order]) -> Batch:
        """Return the events that follow number `after`. `attended`: the server is reading."""

    async def missing(self, *, key: str, blobs: list[str]) -> Missing:
        """Tell which of these blobs must be sent before the attempt `key` can start."""

    async def put(self, *, sha256: str, offset: int, last: bool, data: bytes = b"") -> Receipt:
        """Store a piece of a blob."""

    async def start(self, **order: Unpack[Order]) -> Receipt:
        """Start an attempt, unless this worker has seen its key before."""

    async def starts(self, *, starts: list[Order]) -> None:
        """Start attempts. One that cannot start is ended."""

    async def kill(self, *, key: str) -> None:
        """End an attempt as cancelled, whether or not it has started."""

    async def withdraw(self, *, key: str) -> None:
        """End an attempt as cancelled, but only if it has not started."""

    async def keep_only(self, *, keys: list[str], session: int) -> None:
        """End the other attempts of earlier sessions, since the server has given them up."""

    async def status(self) -> AgentStatus:
        """Tell whether any trial's process is still running."""

    async def part(self, *, key: str, told: Directions, after: int) -> Batch:
        """Direct this worker's part of a trial on several workers, and return its events."""


class Order(TypedDict):
    """All that one worker needs to run an attempt. `farm/cluster/orders.py` writes it."""

    key: str  # names the attempt in every call and event
    session: int  # the connection that sent it, by the number of its `roster` event
    trial: str
    attempt: int
    params: dict[str, Any]
    seed: int
    pass_seed: bool
    devices: list[str]
    use_gpus: bool
    gpu_share: float  # of each device
    cpu_share: float  # of the worker's cores
    payload: dict[str, str]  # the hash of each blob, by name
    files: dict[str, str]  # the same for the files of the working folder
    python: str | None  # the interpreter to use, if the worker has it
    program: dict[str, Any] | None
    imports: list[str]
    metric: str | None
    pip: list[str]
    versions_of: list[str] | None  # the packages to report in an `environment` event
    env: dict[str, str]
    secrets: list[str]  # the names in `env` whose values are masked
    start_method: str
    timeout: float | None
    stall_after: float
    storage: str | None  # the URL of this trial's folder
    checkpoint: Checkpoint | None  # to resume from
    launcher: str | None
    node: int  # this worker's place among the trial's workers
    first_rank: int
    others: list[str | None]  # the addresses of the workers after the first; None if gone


class Checkpoint(TypedDict):
    attempt: int
    number: int
    step: int
    sha256: str
    stored: bool  # whether it is in `storage`, and so not with the server


class Directions(TypedDict, total=False):
    plan: dict[str, Any]  # the fields of a `wiring.Plan`
    stop: bool
    bye: bool  # the first worker has read this one's `ended`


# Answers


class Attached(TypedDict):
    version: int
    roster: int  # the number of the `roster` event that this call has caused


class Batch(TypedDict):
    events: list[Event]
    more: bool
    data: NotRequired[bytes]  # that of all the events, end to end
    busy: NotRequired[bool]  # from an agent: whether it has an attempt


class JobQueue(TypedDict):
    waiting: str | None
    failure: str | None
    jobs: int


class RelayStatus(TypedDict):
    requested: int | None  # None on a cluster of a fixed size
    queue: JobQueue | None


class AgentStatus(TypedDict):
    computing: bool


class Missing(TypedDict):
    blobs: list[str]


class Receipt(TypedDict):
    failed: NotRequired[str]  # unlike a RemoteError, this would happen again


# Events about the cluster


class _Stamped(TypedDict, total=False):
    """What an event gains on its way. The sender leaves these out."""

    n: int
    size: int  # of its data
    age: float  # in seconds; no time of day crosses hosts, whose clocks may differ
    worker: str


class Occupancy(TypedDict, total=False):
    taken: dict[str, str]  # by device, who else computes on it; only from the local backend


class Gpu(TypedDict):
    id: str
    model: str | None
    number: str | None


class Joined(_Stamped, Occupancy):
    type: Literal["joined"]
    host: str
    name: NotRequired[str]
    address: NotRequired[str]
    expires: NotRequired[float | None]  # when its batch job ends
    problem: NotRequired[str]
    python: NotRequired[str]  # absent, as is `gpus`, if the worker cannot run trials
    gpus: NotRequired[list[Gpu]]
    leaving: NotRequired[bool]  # in a roster


class Notice(_Stamped):
    type: Literal["leaving", "left", "tasks"]  # "tasks": the user's own Dask client is at work


class Roster(_Stamped):
    type: Literal["roster"]
    workers: list[Joined]


class Shrunk(_Stamped):
    type: Literal["shrunk"]
    requested: int


class Sample(_Stamped, Occupancy):
    type: Literal["sample"]
    readings: dict[str, dict[str, Any]]  # by device, the fields of a `devices.Reading`
    stalled: dict[str, float]  # by attempt, the seconds of silence


class Taken(_Stamped, Occupancy):
    type: Literal["taken"]


# Events about one attempt


class _OfAttempt(_Stamped):
    key: str


class StreamPiece(_OfAttempt):
    type: Literal["stream"]
    stream: Stream
    offset: int


class OutputPiece(_OfAttempt):
    type: Literal["output_piece"]
    name: str
    offset: int


class CheckpointPiece(_OfAttempt):
    type: Literal["checkpoint_piece"]
    number: int
    offset: int


class CheckpointSaved(_OfAttempt, Checkpoint):
    type: Literal["checkpoint"]
    bytes: int


class Versions(TypedDict):
    python: str
    versions: dict[str, str | None]


class Environment(_OfAttempt, Versions):
    type: Literal["environment"]


class UntouchedGpu(TypedDict):
    cpu_build: str | None


class Ended(_OfAttempt):
    """An attempt's last event. Without its `key`, it is also the `result.json` in `storage`."""

    type: Literal["ended"]
    outcome: Ending
    warnings: list[str]
    duration: NotRequired[float]
    gpu_model: NotRequired[str | None]
    error: NotRequired[str]
    cause: NotRequired[str | None]
    traceback: NotRequired[str | None]
    pause: NotRequired[str | None]  # why the sweep must pause
    metrics: NotRequired[dict[str, Any]]
    arrays: NotRequired[dict[str, str]]
    evidence: NotRequired[Evidence]
    untouched_gpu: NotRequired[UntouchedGpu]
    files: NotRequired[int]  # how many outputs; absent if the agent gave up on sending them
    stored: NotRequired[bool]  # whether the outputs are in `storage`
    outputs_of: NotRequired[int]  # the earlier attempt whose result this repeats


# Events that go only to a trial's first worker


class Ready(_OfAttempt):
    type: Literal["ready"]
    host: str
    ports: list[int]
    resumed: str | None  # the text of its `resumed` stream


class RankFailed(_Stamped):
    type: Literal["failure"]
    rank: int | None
    outcome: dict[str, Any]  # the fields of a `job.Outcome`


ClusterEvent = Joined | Notice | Roster | Shrunk | Sample | Taken
AttemptEvent = StreamPiece | OutputPiece | CheckpointPiece | CheckpointSaved | Environment | Ended
Event = ClusterEvent | AttemptEvent | Ready | RankFailed


def is_about_attempt(event: Event) -> TypeGuard[AttemptEvent]:
    return "key" in event and event["type"] != "ready"


def unpack(batch: Batch) -> Iterator[tuple[Event, bytes]]:
    """Pair each event of a batch with its data."""
    data, start = batch.get("data", b""), 0
    for event in batch["events"]:
        yield event, data[start : start + event["size"]]
        start += event["size"]
