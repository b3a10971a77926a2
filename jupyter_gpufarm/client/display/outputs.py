"""What a cell's output holds for a sweep, the GPUs or the form.

It has text and HTML for any reader, and a small payload from which src/lab/output/ draws it live in
JupyterLab. A widget is added only for a front end that needs one, since its state is large.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import GpuFarmError, NotFound
from ...owner import JUPYTER_HOME, home_path
from ...spec.api.views import Overview, SweepDetail
from ..connection import Connection
from ..handle import Handle
from . import stills

MIME_TYPE = "application/vnd.jupyter-gpufarm.v1+json"
_MARKED = {"state", "counts", "metric", "goal", "rank_by", "average_over"}
Bundle = tuple[dict[str, Any], dict[str, Any]]  # the data and the metadata of an output
_widgets: dict[str, Bundle] = {}  # the widget's part of each sweep that was shown, by display id


class Panel:
    """What `%gpufarm gpus` and a bare `%gpufarm` return."""

    def __init__(self, view: str, widget: Callable[[], Any]) -> None:
        self._view, self._widget = view, widget

    def _repr_mimebundle_(self, **kwargs: Any) -> Bundle:
        data, metadata = _widget_part(home_path(), self._widget)
        if self._view == "gpus":
            still = stills.of_gpus(Overview.model_validate(Connection().get("status")))
        else:
            still = {"text/plain": "The form for a new sweep. Run this cell in Jupyter to use it."}
        return {**data, **still, MIME_TYPE: {"view": self._view}}, metadata


def mimebundle(sweep: Handle) -> Bundle | None:
    """Build the output of a sweep. If it is the result of a cell, `refresh` can update it."""
    try:
        detail = sweep._detail(sweep._connection)
    except NotFound:
        return None
    bundle = _first_bundle(sweep, detail)
    if result := _pending_result():
        result["content"]["transient"] = {"display_id": _display_id(detail)}
    return bundle


def display(sweep: Handle) -> None:
    """Carry out `display(sweep)` in a kernel, so that `refresh` can update the output."""
    if _kernel() is None or _pending_result():
        raise NotImplementedError  # IPython then asks for `mimebundle`
    try:
        detail = sweep._detail(sweep._connection)
    except NotFound:
        raise NotImplementedError from None
    _publish(_first_bundle(sweep, detail), _display_id(detail), update=False)


def refresh(sweep: Handle) -> None:
    """Write the sweep's present results into the outputs in which this kernel has shown it."""
    if not _widgets or _kernel() is None:
        return
    try:
        detail = sweep._detail(sweep._connection)
    except GpuFarmError:
        return  # the output keeps what it has, and says when that was
    if _display_id(detail) in _widgets:
        _publish(_bundle(sweep, detail), _display_id(detail), update=True)


def _first_bundle(sweep: Handle, detail: SweepDetail) -> Bundle:
    def widget() -> Any:
        from .widget import sweep_widget  # anywidget is slow to import

        return sweep_widget(sweep, detail.sweep.created)

    _widgets[_display_id(detail)] = _widget_part(sweep._connection.home, widget)
    return _bundle(sweep, detail)


def _bundle(sweep: Handle, detail: SweepDetail) -> Bundle:
    view = detail.sweep
    data, metadata = _widgets[_display_id(detail)]
    payload = {
        "view": "sweep",
        "sweep": {"name": view.name, "created": view.created},
        "saved": view.model_dump(mode="json", include=_MARKED),
    }
    still = stills.of_sweep(detail)
    _, *results = still["text/plain"].splitlines()
    still["text/plain"] = "\n".join([repr(sweep), *results])
    return {**data, **still, MIME_TYPE: payload}, metadata


def _display_id(detail: SweepDetail) -> str:
    return f"gpufarm-{detail.sweep.name}-{detail.sweep.created}"


def _publish(bundle: Bundle, display_id: str, update: bool) -> None:
    from IPython.display import publish_display_data

    publish_display_data(*bundle, transient={"display_id": display_id}, update=update)


def _widget_part(home: Path, widget: Callable[[], Any]) -> Bundle:
    if not _needs_widget(home):
        return {}, {}
    shown = widget()._repr_mimebundle_()
    return shown if isinstance(shown, tuple) else (shown or {}, {})


def _needs_widget(home: Path) -> bool:
    """Tell from the request that runs this cell whether only a widget would be live."""
    kernel = _kernel()
    request = kernel.get_parent() if hasattr(kernel, "get_parent") else {}
    if "deletedCells" in request.get("metadata", {}):  # only JupyterLab's notebooks send this
        return os.environ.get(JUPYTER_HOME) != str(home)
    # nbconvert and papermill take no input, since nobody is watching. Voila is watched.
    is_batch = request.get("content", {}).get("allow_stdin") is False
    return not is_batch or os.environ.get("SERVER_SOFTWARE", "").startswith("voila")


def _shell() -> Any:
    from IPython.core.getipython import get_ipython

    return get_ipython()


def _kernel() -> Any:
    return getattr(_shell(), "kernel", None)


def _pending_result() -> Any:
    """Find the message in which ipykernel is about to send the value of a cell, if it is."""
    return getattr(getattr(_shell(), "displayhook", None), "msg", None)
