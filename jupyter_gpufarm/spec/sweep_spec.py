"""A sweep as it is asked for, and as it is stored."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, Field

from .code import Code, Note
from .grid.configurations import Grid, canonical
from .options.launch_options import Options
from .profile import Profile

FORMAT = 3
UploadId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class LaunchRequest(BaseModel, extra="forbid"):
    """The body of `POST sweeps`."""

    code: Code
    upload: UploadId  # where the blobs of the code were put
    grid: Grid = []
    options: dict[str, Any] = {}
    secrets: dict[str, str] = {}  # the values of `options.secrets`
    origin: str | None = None  # the absolute path of the file that was launched
    probe: bool = False  # run one trial, then pause
    profiles: str | None = None  # the client's GPUFARM_PROFILES, which goes before the server's
    notify_urls: str | None = Field(None, repr=False)  # the client's GPUFARM_NOTIFY, likewise


class ControlRequest(BaseModel, extra="forbid"):
    """The body of `POST sweeps/<name>/<control>`."""

    secrets: dict[str, str] = {}
    grid: Grid = []  # for `extend`
    seeds: int | list[int] | None = None  # for `extend`
    samples: int | None = None  # for `extend`: the new total of a search
    stopped: bool | list[int] = False  # for `resume`: run these configurations, or all, after all
    max_gpu_hours: float | None = None  # for `resume`: the new total


class SweepSpec(BaseModel):
    """`spec.json`: the launch. All that happens later is in the journal."""

    format: int = FORMAT
    id: str
    name: str
    created: float
    code: Code
    grid: Grid
    seeds: list[int]
    options: Options
    profile: Profile
    storage: str | None  # the URL of its own folder in `storage`
    origin: str | None = None
    notes: list[Note]
    samples: int = 0  # the configurations that a search draws: `options.samples`, or all there are

    def differences(self, other: SweepSpec) -> list[str]:
        """List what keeps `other` from counting as the same launch."""
        found = ["the code or a value that it uses"] * (self.code.digest != other.code.digest)
        found += ["the grid"] * (_unordered(self.grid) != _unordered(other.grid))
        found += ["the seeds"] * (sorted(self.seeds) != sorted(other.seeds))
        ignored = {"seeds", "name", "notify", "description"}
        mine, theirs = (
            {**spec.options.model_dump(exclude=ignored), "profile": spec.profile.name}
            for spec in (self, other)
        )
        return found + [
            f"{name} ({mine[name]!r} then, {theirs[name]!r} now)"
            for name in mine
            if mine[name] != theirs[name]
        ]


def _unordered(grid: Grid) -> list[list[str]]:
    return sorted(sorted(map(canonical, axis)) for axis in grid)
