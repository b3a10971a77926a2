"""The live widget of a sweep or of the GPUs, for front ends other than JupyterLab.

src/widget/ draws it, and is built into static/.
"""

from __future__ import annotations

import threading
import time
import uuid
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ...errors import GpuFarmError, NotFound, Unavailable
from ...owner import home_path
from ..connection import Connection
from ..handle import Handle

_STATIC = Path(__file__).with_name("static")
_ACTIONS = ("pause", "resume", "cancel", "retry")
_STATE = ("overview", "detail", "error", "beat")
_LIVE_PERIOD, _IDLE_PERIOD = 0.7, 3.0  # seconds between refreshes
_REPEAT_FOR = 30.0  # seconds for which a state is sent again after the last sign of life
_shared: dict[object, FarmWidget] = {}


class FarmWidget(anywidget.AnyWidget):
    """Keeps the browser's copy of a sweep or of the farm up to date, and acts on its buttons.

    A browser can drop updates while it loads the widget. So the whole state is sent, changed or
    not, while something runs, for a while after that, and whenever the browser asks. Then the
    widget falls silent, since any message of a kernel keeps a hub from culling its server.
    """

    _esm = (_STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (_STATIC / "widget.css").read_text(encoding="utf-8")

    view = traitlets.Enum(["sweep", "gpus", "form"]).tag(sync=True)
    overview = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    detail = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)
    beat = traitlets.Int().tag(sync=True)
    own_id = traitlets.Unicode().tag(sync=True)  # for src/widget/hearing.ts

    def __init__(self, view: str, sweep: Handle | None = None, created: float = 0) -> None:
        self._connection = sweep._connection if sweep else Connection()
        self._changed, self._asked = threading.Event(), False
        self._show(sweep, created)
        own_id, first = uuid.uuid4().hex, self._fetch(view, self._connection)
        super().__init__(model_id=own_id, own_id=own_id, view=view, **first)
        self.on_msg(self._on_message)
        # A thread, so that it stays live while a cell runs, as in `sweep.wait()`.
        threading.Thread(target=self._follow, name="gpufarm-widget", daemon=True).start()

    def _show(self, sweep: Handle | None, created: float) -> None:
        """Follow this sweep. The time of its launch tells it from a later one of its name."""
        self._shown = None if sweep is None else (sweep, created)
        self._refusal = ""
        self._changed.set()

    def _on_message(self, widget: Any, content: dict[str, Any], buffers: Any) -> None:
        if content.get("action") in _ACTIONS:
            self.send({"id": content.get("id"), "result": None})  # first, as a cancel takes a while
            given = {key: content[key] for key in ("stopped", "max_gpu_hours") if key in content}
            try:
                self._fetch("sweep", self._connection)  # so as not to act on another of its name
                if self._shown is not None:
                    getattr(self._shown[0], content["action"])(**given)
                    self._refusal = ""
            except GpuFarmError as error:
                self._refusal = str(error)
        self._asked = True
        self._changed.set()

    def _follow(self) -> None:
        # Looking at a sweep is no reason to start a server that has gone.
        connection = Connection(self._connection.home, may_start=False)
        live, repeat_until = True, time.monotonic() + _REPEAT_FOR
        while self.comm is not None:
            self._changed.wait(_LIVE_PERIOD if live else _IDLE_PERIOD)
            self._changed.clear()
            asked, self._asked = self._asked, False
            try:
                found = self._fetch(self.view, connection) | {"error": self._refusal}
                if live := _is_live(found):
                    repeat_until = time.monotonic() + _REPEAT_FOR
            except GpuFarmError as error:
                is_news = live or not isinstance(error, Unavailable)
                found = {"error": str(error) if is_news else self._refusal}
            is_same = all(getattr(self, name) == value for name, value in found.items())
            if not is_same or asked or time.monotonic() < repeat_until:
                with self.hold_sync():
                    for name, value in {**found, "beat": self.beat + 1}.items():
                        setattr(self, name, value)
                if is_same:  # a trait that has not changed is not sent by itself
                    self.send_state(_STATE)

    def _fetch(self, view: str, connection: Connection) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if (shown := self._shown) is not None:
            sweep, created = shown
            try:
                detail = sweep._detail(connection)
            except NotFound:
                detail = None
            if detail is not None and detail.sweep.created == created:
                found["detail"] = detail.model_dump(mode="json")
            elif self._shown is shown:
                self._shown = None
                self._refusal = "This sweep was deleted. These are its last results."
        if view != "sweep":
            found["overview"] = connection.get("status")
        if view == "form":  # it needs only the profiles, and the rest changes every second
            found["overview"] |= {"sweeps": [], "clusters": [], "devices": []}
        return found


def _is_live(found: dict[str, Any]) -> bool:
    if "detail" not in found:
        return bool(found.get("overview", {}).get("clusters"))
    sweep = found["detail"]["sweep"]
    return sweep["state"] == "running" or bool(sweep["counts"]["running"])


def gpu_monitor() -> FarmWidget:
    return _one_of(("gpus", home_path()), "gpus")


def sweep_widget(sweep: Handle, created: float) -> FarmWidget:
    return _one_of((sweep.path, created), "sweep", sweep, created)


def _one_of(key: object, *arguments: Any) -> FarmWidget:
    """Let all displays of one thing share one widget and its thread."""
    if key not in _shared or _shared[key].comm is None:
        _shared[key] = FarmWidget(*arguments)
    return _shared[key]
