"""What the launcher form exchanges with a kernel, or with `POST files` for a file."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

from ..code import Note, Signature
from ..options.form import Form
from .preview import ShippedFile


class Source(BaseModel):
    """A function of a kernel by its name, or a file by its absolute or file browser path."""

    kind: Literal["function", "file"]
    name: str


class BridgeRequest(BaseModel):
    """The answers to the four are Signatures, a Draft, a Shipment and a SweepView."""

    model_config = ConfigDict(extra="forbid")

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


class Shipment(BaseModel):
    files: list[ShippedFile]
    size: int  # of all that a worker gets, captured values included
    notes: list[Note]
