"""Train a grid of seeds and hyperparameters on many GPUs, from a notebook that has none.

This file also travels to workers, which have only `errors.py`, `version.py` and `remote/` beside
it. So it imports the module of a public name only when that name is used.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .client.launching import launch
    from .client.ranking import compare
    from .client.running.call import run
    from .client.sweep import Sweep, get, sweeps
    from .errors import GpuFarmError
    from .remote.current import report, trial
    from .spec.grid.distributions import lognormal, loguniform, normal, uniform

__all__ = ["GpuFarmError", "Sweep", "compare", "get", "launch", "report", "run", "sweeps", "trial"]
__all__ += ["lognormal", "loguniform", "normal", "uniform"]

_MODULES = {
    "GpuFarmError": ".errors",
    "Sweep": ".client.sweep",
    "compare": ".client.ranking",
    "get": ".client.sweep",
    "launch": ".client.launching",
    "report": ".remote.current",
    "run": ".client.running.call",
    "sweeps": ".client.sweep",
    "trial": ".remote.current",
    **dict.fromkeys(("lognormal", "loguniform", "normal", "uniform"), ".spec.grid.distributions"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(_MODULES[name], __name__)
    except ModuleNotFoundError as error:
        if error.name not in (f"{__name__}.client", f"{__name__}.spec"):
            raise
        return _absent(name)
    globals()[name] = getattr(module, name)
    return globals()[name]


def _absent(name: str) -> type:
    """Stand in for a name that workers lack: the user's modules may import it, but not call it."""

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise RuntimeError(
            f"jupyter_gpufarm.{name} cannot be called inside a trial, only report and trial can. "
            'If a module calls it at import, put that call under `if __name__ == "__main__":`.'
        )

    return type(name, (), {"__new__": refuse})


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def load_ipython_extension(shell: Any) -> None:
    """The hook of `%load_ext jupyter_gpufarm`."""
    from .notebook.magics import register

    register(shell)


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-gpufarm"}]


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .server.extension import GpuFarm

    return [{"module": GpuFarm.__module__, "app": GpuFarm}]
