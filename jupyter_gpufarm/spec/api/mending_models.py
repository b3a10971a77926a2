"""The request and the answers of `POST mend`, which JupyterLab's buttons send."""

from typing import Literal

from pydantic import BaseModel

from ..code import Note


class MendRequest(BaseModel, extra="forbid"):
    """What to do to a sweep. `locate` returns a `CodePlace`, and the other ops a `Mended`."""

    op: Literal["locate", "new_code", "ship", "extend"]
    sweep: str
    path: str = ""  # for `ship`: a file or folder, from the folder of the launch
    grid: dict[str, str] = {}  # for `extend`: each parameter's new values, as in the form
    earlier: dict[str, str] = {}  # for `extend`: the value that a new parameter has had


class CodePlace(BaseModel):
    """Where a sweep's newest code came from. Paths are those of the file browser."""

    is_function: bool  # then a kernel has the code; else the disk has it
    name: str
    notebook: str | None  # that launched the function, if it is still there
    files: list[str]  # the originals of what was shipped


class Mended(BaseModel):
    """What came of a request."""

    revision: int | None  # the new one, if there is one
    trials: int  # those that were added, or that run again
    notes: list[Note]
