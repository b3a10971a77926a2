"""Finding a sweep, waiting for it and steering it."""

from __future__ import annotations

import importlib
import math
import sys
import time
import warnings
from typing import Any

from ..errors import GpuFarmError, GpuFarmWarning, InvalidSweep, NotFound, WaitTimeout
from ..owner import home_path
from ..spec.api.views import SweepView
from ..spec.grid.configurations import read_grid
from ..spec.options.launch_options import read_options, read_seeds
from . import progress
from .connection import Connection
from .grid_objects import describe
from .handle import route_of
from .results import Results
from .secrets import secrets_of

_KILL_PATIENCE = 20.0


class Sweep(Results):
    """A sweep, from `launch`, `get` or `sweeps`. In a notebook it shows as a live widget."""

    @property
    def state(self) -> str:
        """`running`, `paused`, `finished` or `cancelled`."""
        return self._view().state

    def wait(self, timeout: float | str | None = None) -> Sweep:
        """Return the sweep once it is not running. Interrupting the wait leaves it running.

        Raises if nothing succeeded and trials failed or could not start; warns if some failed.
        """
        seconds = read_options({"timeout": timeout}).timeout if timeout else timeout
        deadline = math.inf if seconds is None else time.monotonic() + float(seconds)
        line = progress.Progress()
        try:
            view = self._view()
            while view.state == "running":
                if self._unannounced(view, only_warnings=True):  # while it can still be cancelled
                    line.close()
                    self._announce(view, only_warnings=True)
                    line = progress.Progress()
                line.show(view)
                if time.monotonic() >= deadline:
                    raise WaitTimeout(
                        f"Sweep '{self.name}' is still running ({progress.headline(view)}). "
                        f"{view.reason or 'Wait again, or cancel() it.'}"
                    )
                again = time.monotonic() + 0.1
                if (view := self._view(hold=True)).state == "running":
                    time.sleep(max(0, again - time.monotonic()))  # should the server not hold
            line.show(view)
        except KeyboardInterrupt:
            print(f"\nSweep '{self.name}' goes on; cancel() stops it.", file=sys.stderr, end="")
            raise
        finally:
            line.close()
        self._announce(view)
        if view.counts.failed or view.reason:
            start = f"Sweep '{self.name}' is {view.state}: {progress.headline(view)}."
            text = "\n".join(filter(None, (start, view.reason, progress.failures(view))))
            if not view.counts.done:
                raise GpuFarmError(text)
            warnings.warn(text, GpuFarmWarning, stacklevel=2)
        return self

    def pause(self) -> Sweep:
        """Start no more trials. Those that run may finish."""
        return self._post("pause")

    def resume(self, *, stopped: bool = False, max_gpu_hours: float | str | None = None) -> Sweep:
        """Go on with a paused sweep, or with what was left of a cancelled one.

        `stopped=True` also runs the trials that a rule stopped. `max_gpu_hours` is a new total.
        """
        hours = read_options({"max_gpu_hours": max_gpu_hours}).max_gpu_hours
        return self._post("resume", secrets=self._secrets(), stopped=stopped, max_gpu_hours=hours)

    def cancel(self) -> Sweep:
        """Kill the running trials and drop the queued ones. Results so far stay."""
        self._post("cancel")
        deadline = time.monotonic() + _KILL_PATIENCE
        while self._view().counts.running and time.monotonic() < deadline:
            time.sleep(0.05)
        return self

    def retry(self) -> Sweep:
        """Run the failed trials again, with the code of the launch."""
        return self._post("retry", secrets=self._secrets())

    def extend(self, grid: Any = None, seeds: Any = None, samples: int | None = None) -> Sweep:
        """Add values, seeds or a search's samples; a count is the new total. Only the new runs."""
        if seeds is not None:
            listed = read_seeds(seeds)
            seeds = listed if hasattr(seeds, "__len__") else len(listed)
        added = read_grid(grid, self._known_label)
        samples = read_options({"samples": samples}).samples
        body = {"grid": added, "seeds": seeds, "samples": samples}
        return self._post("extend", **body, secrets=self._secrets())

    def delete(self) -> None:
        """Remove its folder, with every result. Files in `storage` stay."""
        self._connection.send("DELETE", self._route)

    def __repr__(self) -> str:
        try:
            view = self._view()
        except NotFound:
            return f"<Sweep {self.name}: deleted>"
        return f"<Sweep {self.name}: {view.state}, {progress.headline(view)}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        # By name: widgets build on this module, and scripts should not pay for importing them.
        return importlib.import_module("jupyter_gpufarm.notebook.widget").bundle(self)

    def _post(self, verb: str, **body: Any) -> Sweep:
        self._connection.send("POST", f"{self._route}/{verb}", body)
        return self

    def _secrets(self) -> dict[str, str]:
        return secrets_of(self._get("spec"))

    def _known_label(self, value: Any) -> str:
        if not any(known is value for known in self._objects.values()):
            raise InvalidSweep(
                f"{describe(value)} was not frozen with the code, so it cannot be added. "
                "Add numbers, text or lists, or launch a new sweep.",
                "grid",
            )
        return self._label(value)


def get(name: str) -> Sweep:
    """The sweep of this name, whoever launched it and whenever."""
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise NotFound(f"There is no sweep {name!r}. gf.sweeps() lists them.")
    connection = Connection(home_path())
    return Sweep(SweepView.model_validate(connection.get(f"{route_of(name)}/status")), connection)


def sweeps() -> list[Sweep]:
    """All sweeps, newest first."""
    connection = Connection(home_path())
    return [Sweep(view, connection) for view in views()]


def views() -> list[SweepView]:
    return [SweepView.model_validate(view) for view in Connection(home_path()).get("sweeps")]
