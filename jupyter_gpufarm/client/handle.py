"""What a `Sweep` needs to talk to the server. The modules behind its methods take a `Handle`."""

import re
import warnings
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

from ..errors import GpuFarmWarning, InvalidSweep
from ..spec.api.views import SweepDetail, SweepView
from ..spec.code import Note
from ..spec.revision import Revision
from . import progress
from .connection import Connection
from .grid_objects import describe
from .secret_values import secrets_of


class Handle:
    """Asks the server about one sweep, and remembers the grid's objects and what it has told."""

    def __init__(
        self, view: SweepView, connection: Connection, objects: dict[str, Any] | None = None
    ) -> None:
        self.name = view.name
        self.path = Path(view.path)
        self._connection = connection
        self._route = route_of(view.name)
        self._objects = objects or {}  # the grid's values that are not JSON, by their labels
        self._announced: set[str] = set()
        self._code: Any = None  # the function or cell last frozen; a new axis may need it again

    def _get(self, path: str) -> Any:
        return self._connection.get(f"{self._route}/{path}")

    def _post(self, verb: str, **body: Any) -> Self:
        self._connection.send("POST", f"{self._route}/{verb}", body)
        return self

    def _view(self, hold: bool = False) -> SweepView:
        """Fetch the status. With `hold`, the server waits a moment for the sweep to end."""
        return SweepView.model_validate(self._get("status?hold" if hold else "status"))

    def _detail(self, connection: Connection | None = None) -> SweepDetail:
        return SweepDetail.model_validate((connection or self._connection).get(self._route))

    def _leaderboard(self, metric: str | None = None) -> Any:
        return self._get(f"summary?{urlencode({'metric': metric or ''})}")

    def _series(self, name: str) -> list[Any]:
        return self._connection.read_lines(f"{self._route}/{name}", list)

    def _secrets(self) -> dict[str, str]:
        newest = Revision.model_validate(self._get("revisions")[-1])
        return secrets_of(self._get("spec")["id"], newest)

    def _announce(self, view: SweepView, stacklevel: int = 3, only_warnings: bool = False) -> None:
        """Print the notes of the sweep and raise its warnings, each only once."""
        for note in self._unannounced(view, only_warnings):
            if note.level == "warning":
                warnings.warn(note.text, GpuFarmWarning, stacklevel=stacklevel)
            else:
                progress.tell(note.text)
            self._announced.add(without_minutes(note.text))

    def _announce_ranking(self, board: Any) -> None:
        """Raise the sweep's warnings, and print the remarks on its ranking, each only once."""
        view = self._view()
        view.notes = [n for n in view.notes if n.level == "warning" or n.text in board["remarks"]]
        self._announce(view, stacklevel=4)

    def _unannounced(self, view: SweepView, only_warnings: bool) -> list[Note]:
        wanted = [note for note in view.notes if note.level == "warning" or not only_warnings]
        notes = {without_minutes(note.text): note for note in wanted}
        return [note for key, note in notes.items() if key not in self._announced]

    def _object_of(self, label: str) -> Any:
        return self._objects.get(label, label)

    def _label_of(self, value: Any) -> str:
        same = (label for label, known in self._objects.items() if known is value)
        return next(same, None) or describe(value)

    def _known_label(self, value: Any) -> str:
        if not any(known is value for known in self._objects.values()):
            raise InvalidSweep(
                f"{describe(value)} was not frozen with the code, so it cannot be added. "
                "Add numbers, text or lists, or launch a new sweep.",
                "grid",
            )
        return self._label_of(value)


def route_of(name: str) -> str:
    return f"sweeps/{quote(name, safe='')}"


def without_minutes(note: str) -> str:
    """Drop the minutes from a warning about a silent trial, so that it is announced only once."""
    return re.sub(r"\d+ min\b", "", note)
