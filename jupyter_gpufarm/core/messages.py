"""What the engine is told, and what it asks for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from ..spec.grid.configurations import Config, Grid
from .scheduling.pool_events import PoolEvent
from .scheduling.scaling import Step
from .trial import Record

Outcome = Literal["done", "failed", "lost", "cancelled"]


@dataclass(frozen=True)
class WorkerJoined:
    pool: str
    worker: str
    devices: list[str]
    problem: str | None = None
    expires: float | None = None  # when its batch job will be ended


@dataclass(frozen=True)
class WorkerLeaving:
    """It takes no more trials. Those that it has may still end."""

    pool: str
    worker: str


@dataclass(frozen=True)
class WorkersGone:
    """Whatever ran on these workers of `cluster` is lost. None stands for all of them."""

    pool: str
    cluster: str
    workers: frozenset[str] | None = None
    last_seen: float | None = None  # if that was long ago


@dataclass(frozen=True)
class DeviceLost:
    pool: str
    worker: str
    device: str


@dataclass(frozen=True)
class DevicesTaken:
    """All the devices of a worker on which somebody else computes now."""

    pool: str
    worker: str
    devices: frozenset[str]


@dataclass(frozen=True)
class AttemptEnded:
    sweep: str
    trial: str
    attempt: int
    outcome: Outcome
    at: float
    details: dict[str, Any] = field(default_factory=dict)  # metrics, error and so on


@dataclass(frozen=True)
class Dispatch:
    """Place what can be placed. It comes once the news from the cluster has all been read."""

    pool: str


@dataclass(frozen=True)
class Control:
    sweep: str
    verb: Literal["pause", "resume", "cancel", "retry", "probe"]
    reason: str | None = None
    spared: tuple[int, ...] = ()  # for "resume": the stopped configurations to run after all
    max_gpu_hours: float | None = None  # for "resume"


@dataclass(frozen=True)
class Extend:
    sweep: str
    grid: Grid
    configs: list[Config]
    seeds: list[int]
    samples: int = 0  # the new total of a search


@dataclass(frozen=True)
class Drawn:
    sweep: str
    configs: list[Config]
    is_last: bool = False  # the space has no more


@dataclass(frozen=True)
class Curve:
    """The values of the ranking metric that a trial has reported; None is no finite number."""

    trial: str
    attempt: int
    is_whole: bool
    values: list[float | None]


@dataclass(frozen=True)
class Reported:
    sweep: str
    curves: list[Curve]


@dataclass(frozen=True)
class Idled:
    """Time has passed, and so many idle device-seconds are not in the journal yet."""

    sweep: str
    seconds: float


@dataclass(frozen=True)
class Remember:
    """A record that needs no decision, such as a note."""

    sweep: str
    record: Record


Steer = Control | Extend | Drawn | Reported | Idled
Event = (
    WorkerJoined
    | WorkerLeaving
    | WorkersGone
    | DeviceLost
    | DevicesTaken
    | AttemptEnded
    | Dispatch
    | Steer
    | Remember
    | PoolEvent
)


@dataclass(frozen=True)
class Write:
    """Append to the journal. Writes reach the disk before any other action is carried out."""

    sweep: str
    record: Record


@dataclass(frozen=True)
class Start:
    sweep: str
    trial: str


@dataclass(frozen=True)
class Kill:
    sweep: str
    trial: str


Action = Write | Start | Kill | Step
