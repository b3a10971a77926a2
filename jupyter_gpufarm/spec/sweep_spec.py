"""A sweep as it is asked for, and as it is stored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field

from .api.call_models import Call
from .code import Code, Note
from .grid.configurations import Config, Grid, canonical
from .options.launch_options import Options
from .profile import Profile
from .revision import REVISED, Revision, is_same_code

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
    call: Call | None = None  # from `gf.run`


class RevisionRequest(BaseModel, extra="forbid"):
    """A new revision, in a `retry` or an `extend`."""

    code: Code
    upload: UploadId  # where the blobs that the sweep lacks were put
    after: int  # the number of the revision that it was made from
    options: dict[str, Any] = {}  # the whole new values of some of `revision.REVISED`
    origin: str | None = None


class ControlRequest(BaseModel, extra="forbid"):
    """The body of `POST sweeps/<name>/<control>`."""

    secrets: dict[str, str] = {}
    grid: Grid = []  # for `extend`
    seeds: int | list[int] | None = None  # for `extend`
    samples: int | None = None  # for `extend`: the new total of a search
    earlier: Config = {}  # for `extend`: the value that the trials so far had on each new axis
    revision: RevisionRequest | None = None  # for `retry` and `extend`
    stopped: bool | list[int] = False  # for `resume`: run these configurations, or all, after all
    max_gpu_hours: float | None = None  # for `resume`: the new total


class SweptValues(BaseModel):
    """The answer of `GET sweeps/<name>/grid`: the values that a new revision must take."""

    grid: Grid
    others: list[Config]  # one each: those of listed configurations, and a `seed` of the grid
    seeds: list[int]

    def values(self) -> Grid:
        return [*self.grid, *([row] for row in self.others)]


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
    call: Call | None = None  # if it is the one trial of a `gf.run`

    def differences(self, other: SweepSpec, later: Sequence[Revision] = ()) -> list[str]:
        """List what keeps `other` from counting as the same launch.

        It may have the code and the options of the launch, or of any `later` revision.
        """
        is_known = self.code.digest == other.code.digest or any(
            is_same_code(each.code, other.code)
            and other.code.files.keys() <= each.code.files.keys()
            and other.code.env == each.code.env
            for each in later
        )
        found = ["the code or a value that it uses"] * (not is_known)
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
            and not (
                name in REVISED and any(getattr(r.options, name) == theirs[name] for r in later)
            )
        ]


def _unordered(grid: Grid) -> list[list[str]]:
    return sorted(sorted(map(canonical, axis)) for axis in grid)
