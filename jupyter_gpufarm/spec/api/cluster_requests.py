"""Clusters that the user starts or sizes by hand."""

import json
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..durations import Seconds


class Reservation(BaseModel, extra="forbid"):
    """The body of `POST clusters/<id>/resize`. Trials that need more workers still get them."""

    workers: int = Field(ge=0, le=10_000)
    # Seconds, or text such as "15m". If it is left out, a cluster keeps the limit that it has.
    idle_limit: Seconds = Field(15 * 60, gt=0, le=24 * 3600)


class ClusterRequest(Reservation):
    """The body of `POST clusters`. With other options it gets a profile of its own to launch on.

    A profile has one cluster. If that is running, it keeps the larger size and the longer limit.
    """

    profile: str | None = None
    options: dict[str, str] = {}  # the text of each `ClusterOption`


class ClusterOption(BaseModel):
    """One of `GET options?profile=`: what the gateway lets a user choose."""

    field: str
    label: str
    type: Literal["string", "bool", "int", "float", "select", "mapping"]
    value: str  # the profile's, else the default; "true" or "false" for a bool, JSON for a mapping
    choices: list[str]
    min: float | None
    max: float | None


def option_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
