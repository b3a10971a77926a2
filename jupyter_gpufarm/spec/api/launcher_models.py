"""What is exchanged before a launch: the launcher form's requests, and the previews."""

from typing import Any, Literal

from pydantic import BaseModel

from ..code import Note, Signature
from ..directions import Direction
from ..grid.configurations import canonical, trial_id
from ..options.form import Form
from ..options.launch_options import Options
from .views import Plan


class PlannedTrial(BaseModel):
    """A trial that a launch would run."""

    params: dict[str, Any]  # encoded by `remote.values.encode`
    seed: int

    @property
    def id(self) -> str:
        return trial_id(canonical(self.params), self.seed)


class ShippedFile(BaseModel):
    """A file that a launch would send to the workers."""

    name: str
    size: int  # bytes


class Preview(BaseModel):
    """All that a launch would do, found without a server. `gpufarm plan` prints it."""

    plan: Plan
    trials: list[PlannedTrial]
    files: list[ShippedFile]
    size: int  # of all that a worker gets, captured values included
    options: Options


class Source(BaseModel):
    """A function of a kernel by its name, or a file by its absolute or file browser path."""

    kind: Literal["function", "file"]
    name: str


class BridgeRequest(BaseModel, extra="forbid"):
    """A request of the form. Its ops return Signatures, Inspection, Shipment and SweepView."""

    op: Literal["functions", "inspect", "preview", "launch"]
    source: Source | None = None
    form: Form = Form()
    probe: bool = False  # run one trial, then pause


class PlanRequest(BaseModel):
    """The body of `POST plan`."""

    signature: Signature
    form: Form
    source: Source | None = None


class Draft(BaseModel):
    """A form to start from. Also `GET sweeps/<name>/draft`, to clone a sweep."""

    source: Source | None  # None for a cell or a command
    signature: Signature
    form: Form


class Inspection(Draft):
    """What the form learns by reading the code. Its signature has the keys of the form's config."""

    metrics: list[str]  # the names that the code seems to give results, the likeliest first
    named_configs: list[str]  # the config files that the code names
    nearby_configs: list[str]
    text: str | None  # a function's definition, as the kernel has it


class AdviceRequest(BaseModel):
    """The body of `POST advice`."""

    signature: Signature
    grid: dict[str, str] = {}  # as in `Form`
    metric: str = ""
    in_code: list[str] = []  # `Inspection.metrics`


class Advice(BaseModel):
    """What the form suggests and doubts. Unlike a plan, it is given for a faulty form too."""

    metrics: list[str]  # from earlier sweeps of the same code, and from the code
    direction: Direction | None = None  # what is probably best for the metric
    direction_from: str | None = None  # the sweep that ranked so; else it is a guess from the name
    doubts: dict[str, str]  # by field: "metric" or "grid.<parameter>"


class Shipment(BaseModel):
    """What a launch would send to the workers, for the form."""

    files: list[ShippedFile]
    size: int  # of all that a worker gets, captured values included
    notes: list[Note]
