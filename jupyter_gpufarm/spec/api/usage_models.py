"""Time that was paid for, and that no stored sweep shows."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel

from .views import DeviceKind, Usage


class OtherUsage(BaseModel):
    """One of `GET usage`."""

    what: Literal["no sweep", "deleted sweeps"]
    profile: str
    kind: DeviceKind
    usage: Usage


def total(parts: list[Usage]) -> Usage:
    costs = [part.cost for part in parts if part.cost is not None]
    return Usage(
        held_hours=sum(part.held_hours for part in parts),
        used_hours=sum(part.used_hours for part in parts),
        cost=sum(costs) if costs else None,
    )
