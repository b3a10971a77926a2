"""What the caller of `gf.run` and the server tell each other while it waits."""

from typing import Any

from pydantic import BaseModel, Field

from ..durations import Seconds
from .views import SweepView


class Call(BaseModel, extra="forbid"):
    """Marks a sweep as the one trial of a `gf.run`."""

    keep_worker: Seconds = Field(5 * 60, le=24 * 3600)  # after its end, for the next call


class Position(BaseModel):
    """How much of an attempt's log and `live` file the caller has, in bytes."""

    attempt: int = Field(1, ge=1)
    log: int = Field(0, ge=0)
    live: int = Field(0, ge=0)


class Following(BaseModel, extra="forbid"):
    """The body of `POST calls/<name>`."""

    pid: int = Field(gt=0, lt=2**31)  # the caller's
    position: Position = Position()


class CallNews(BaseModel):
    """The answer of `POST calls/<name>`: what is new since the position that was given."""

    sweep: SweepView
    log: str  # base64
    live: list[dict[str, Any]]  # the lines of `remote/trial/live.py`
    position: Position  # to give next time
    is_over: bool  # the trial has ended or cannot start, and nothing is left to read


class KeptWorkers(BaseModel):
    """The answer of `DELETE calls/<name>`: what stays for the next call."""

    workers: int = 0
    seconds: float = 0
    cost: float | None = None  # if they stay idle for all that time
