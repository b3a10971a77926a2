"""What the routes that rank take."""

from typing import Literal

from pydantic import BaseModel


class RankRequest(BaseModel, extra="forbid"):
    """The body of `POST sweeps/<name>/rank`. What is left out stays as it is."""

    maximize: str | None = None
    minimize: str | None = None
    rank_by: Literal["last", "best"] | None = None
    average_over: list[str] | None = None  # an empty list averages over nothing
    metrics: list[str] | dict[str, str | None] = []  # to read from the stored logs and outputs
    secrets: dict[str, str] = {}  # for `storage`
