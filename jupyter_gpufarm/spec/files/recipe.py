"""`Recipe`, which the reader of each kind of sweep file returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..code import Note


@dataclass
class Recipe:
    """What a sweep file asks for, whichever tool it was written for. Paths start at the file."""

    kind: Literal["script", "notebook", "command"]
    words: list[str]  # a path and its fixed arguments, or a command
    grid: Any = None  # as `launch` takes it
    options: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)  # the line of each field, for refusals
    title: str | None = None  # what to call the code, where its first word says little
    cannot_run: str | None = None  # why it can be planned and not run
    # The options of a call replace `options`, but only add to these.
    env: dict[str, str] = field(default_factory=dict)
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    def tell(self, text: str) -> None:
        self.notes.append(Note(level="info", text=text))

    def warn(self, text: str) -> None:
        self.notes.append(Note(level="warning", text=text))
