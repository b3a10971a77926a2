"""What this package needs of a `Sweep`, and what it remembers for each."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from ...spec.api.views import SweepView
from ..connection import Connection


class Handle(Protocol):
    """A `client.sweep.Sweep`, whose module imports this one."""

    name: str
    path: Path
    _connection: Connection
    _objects: dict[str, Any]
    _announced: set[str]

    def _get(self, path: str) -> Any: ...

    def _post(self, verb: str, **body: Any) -> object: ...

    def _view(self) -> SweepView: ...

    def _announce(self, view: SweepView, stacklevel: int) -> None: ...

    def _known_label(self, value: Any) -> str: ...


# The function or cell that each handle last froze. A new axis may need to freeze it again.
frozen_code: WeakKeyDictionary[Handle, Any] = WeakKeyDictionary()
