"""What a launch would do, found without a server."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from ..options.launch_options import Options
from .views import Plan


class PlannedTrial(BaseModel):
    params: dict[str, Any]  # encoded by `remote.values.encode`
    seed: int


class ShippedFile(BaseModel):
    name: str
    size: int  # bytes


class Preview(BaseModel):
    plan: Plan
    trials: list[PlannedTrial]
    files: list[ShippedFile]
    size: int  # of all that a worker gets, captured values included
    options: Options
