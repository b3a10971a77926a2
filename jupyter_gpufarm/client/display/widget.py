"""The live widget of a sweep or of the GPUs. src/widget/ draws it, and is built into static/."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any, Protocol

import anywidget
import traitlets

from ...errors import GpuFarmError, NotFound, Unavailable
from ...owner import home_path
from ...spec.api.views import Overview, SweepDetail
from ..connection import Connection
from . import stills

_STATIC = Path(__file__).with_name("static")
_ACTIONS = ("pause", "resume", "cancel", "retry")
_LIVE_PERIOD, _IDLE_PERIOD = 0.7, 3.0  # seconds between refreshes
_shared: dict[object, FarmWidget] = {}


class ShownSweep(Protocol):
    """What a widget reads of a `Sweep`. Its buttons also call the methods named in `_ACTIONS`."""

    path: Path
    _connection: Connection

    def _detail(self, connection: Connection) -> SweepDetail: ...


class FarmWidget(anywidget.AnyWidget):
    """Keeps the browser's copy of a sweep or of the farm up to date, and acts on its buttons."""

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")

    view = traitlets.Enum(["sweep", "gpus", "form"]).tag(sync=True)
    overview = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    detail = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)

    def __init__(self, view: str, sweep: ShownSweep | None = None) -> None:
        connection = sweep._connection if sweep else Connection()
        first = _fetch_state(view, sweep, connection)
        super().__init__(view=view, **first)
        self._sweep, self._connection = sweep, connection
        self._changed = threading.Event()
        self._refusal = ""
        self.on_msg(self._on_message)
        # A thread, so that it stays live while a cell runs, as in `sweep.wait()`.
        threading.Thread(target=self._follow, name="gpufarm-widget", daemon=True).start()

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Add a static table to the live view, since that is all that a saved notebook keeps."""
        shown = super()._repr_mimebundle_(**kwargs)
        data, metadata = shown if isinstance(shown, tuple) else (shown or {}, {})
        found = _fetch_state(self.view, self._sweep, self._connection)
        if self._sweep is not None:
            still = stills.of_sweep(SweepDetail.model_validate(found["detail"]))
            return {**data, **still, "text/plain": repr(self._sweep)}, metadata
        if self.view == "gpus":
            return {**data, **stills.of_gpus(Overview.model_validate(found["overview"]))}, metadata
        return {**data, "text/plain": "The GPU Farm launcher. Run this cell to use it."}, metadata

    def _on_message(self, widget: Any, content: dict[str, Any], buffers: Any) -> None:
        if content.get("action") in _ACTIONS and self._sweep is not None:
            given = {key: content[key] for key in ("stopped", "max_gpu_hours") if key in content}
            try:
                getattr(self._sweep, content["action"])(**given)
                self._refusal = ""
            except GpuFarmError as error:
                self._refusal = str(error)
            self._changed.set()

    def _follow(self) -> None:
        # Looking at a sweep is no reason to start a server that has gone.
        connection = Connection(self._connection.home, may_start=False)
        live = True
        while self.comm is not None:
            self._changed.wait(_LIVE_PERIOD if live else _IDLE_PERIOD)
            self._changed.clear()
            try:
                found = _fetch_state(self.view, self._sweep, connection)
            except NotFound:
                self.error, self._sweep = "This sweep was deleted.", None
                if self.view == "sweep":
                    return
            except GpuFarmError as error:
                self.error = str(error) if live or not isinstance(error, Unavailable) else ""
            else:
                live = _is_live(found)
                with self.hold_sync():
                    for name, value in {**found, "error": self._refusal}.items():
                        setattr(self, name, value)


def _fetch_state(view: str, sweep: ShownSweep | None, connection: Connection) -> dict[str, Any]:
    found = {} if sweep is None else {"detail": sweep._detail(connection).model_dump(mode="json")}
    if view != "sweep":
        found["overview"] = connection.get("status")
    if view == "form":  # it needs only the profiles, and the rest changes every second
        found["overview"] |= {"sweeps": [], "clusters": [], "devices": []}
    return found


def _is_live(found: dict[str, Any]) -> bool:
    if "detail" not in found:
        return bool(found["overview"]["clusters"])
    sweep = found["detail"]["sweep"]
    return sweep["state"] == "running" or bool(sweep["counts"]["running"])


def gpu_monitor() -> FarmWidget:
    key = "gpus", home_path()
    if key not in _shared or _shared[key].comm is None:
        _shared[key] = FarmWidget("gpus")
    return _shared[key]


def mimebundle(sweep: ShownSweep) -> Any:
    """Display a sweep. All displays of one sweep share one widget and its thread."""
    widget = _shared.get(sweep.path)
    try:
        if widget is None or widget._sweep is None or widget.comm is None:
            widget = _shared[sweep.path] = FarmWidget("sweep", sweep)
        return widget._repr_mimebundle_()
    except NotFound:
        return None
