"""The request and the answer of `POST sweeps/<name>/prune`."""

from pydantic import BaseModel, Field


class PruneRequest(BaseModel, extra="forbid"):
    """How many of the best configurations keep their outputs."""

    keep: int = Field(ge=0, strict=True)
    dry_run: bool = False  # only say which trials would lose theirs
    secrets: dict[str, str] = {}  # for `storage`


class Pruned(BaseModel):
    """What was deleted, and what stays."""

    trials: int  # that lost their outputs by this request
    kept: list[str]  # the labels of the best configurations, best first
    waiting: int  # further configurations that keep theirs, since they have trials to run
    freed: int = 0  # bytes, in the sweep's folder
    freed_in_storage: int = 0
