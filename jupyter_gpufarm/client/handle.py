"""The handle on a sweep. It holds no state of the sweep: each call asks the server."""

from __future__ import annotations

import re
import sys
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import GpuFarmWarning
from ..spec.api.views import SweepDetail, SweepView
from ..spec.code import Note
from .connection import Connection
from .grid_objects import describe
from .progress import in_notebook


class Handle:
    def __init__(
        self, view: SweepView, connection: Connection, objects: dict[str, Any] | None = None
    ) -> None:
        self.name = view.name
        self.path = Path(view.path)
        self._connection = connection
        self._route = route_of(view.name)
        self._objects = objects or {}
        self._announced: set[str] = set()

    def _get(self, path: str) -> Any:
        return self._connection.get(f"{self._route}/{path}")

    def _series(self, name: str) -> list[Any]:
        return self._connection.read_lines(f"{self._route}/{name}", list)

    def _view(self, hold: bool = False) -> SweepView:
        """With `hold`, the answer about a running sweep waits a moment for it to halt."""
        return SweepView.model_validate(self._get("status?hold" if hold else "status"))

    def _detail(self, connection: Connection) -> SweepDetail:
        return SweepDetail.model_validate(connection.get(self._route))

    def _announce(self, view: SweepView, stacklevel: int = 3, only_warnings: bool = False) -> None:
        """Pass on the notes of the sweep, each once."""
        for note in self._unannounced(view, only_warnings):
            if note.level == "warning":
                warnings.warn(note.text, GpuFarmWarning, stacklevel=stacklevel)
            else:
                # A notebook draws standard error in pink, which reads as a failure.
                print(note.text, file=sys.stdout if in_notebook() else sys.stderr)
            self._announced.add(_gist(note.text))

    def _unannounced(self, view: SweepView, only_warnings: bool) -> list[Note]:
        notes = {_gist(n.text): n for n in view.notes if n.level == "warning" or not only_warnings}
        return [note for gist, note in notes.items() if gist not in self._announced]

    def _find(self, label: str) -> Any:
        return self._objects.get(label, label)

    def _label(self, value: Any) -> str:
        same = (label for label, known in self._objects.items() if known is value)
        return next(same, None) or describe(value)


def _gist(text: str) -> str:
    """A warning about a silent trial counts the minutes, and is still the same warning."""
    return re.sub(r"\d+ min\b", "", text)


def route_of(name: str) -> str:
    return f"sweeps/{quote(name, safe='')}"
