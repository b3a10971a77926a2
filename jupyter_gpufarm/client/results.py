"""The half of `Sweep` that reads results."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from ..errors import GpuFarmError, GpuFarmWarning, InvalidSweep, suggest
from ..remote import values
from ..spec.grid.configurations import canonical
from . import progress, stored_arrays, sweep_origin
from .handle import Handle
from .trial import Trial

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class Results(Handle):
    def to_pandas(self) -> pd.DataFrame:
        """A row for each trial: its parameters, seed, metrics and how it went."""
        from . import tables  # pandas is slow to import, and launching does not need it

        return tables.trials(self._get("trials"))

    def history(self) -> pd.DataFrame:
        """A row for each `report`."""
        from . import tables

        return self._connection.read_lines(f"{self._route}/history", tables.history)

    def telemetry(self) -> pd.DataFrame:
        """A row for each second of each trial on each of its devices."""
        from . import tables

        return tables.telemetry(self._series("telemetry"))

    def summary(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each configuration, with the 95% interval of its mean.

        The best by the sweep's own goal comes first, whichever `metric` is shown.
        """
        from . import tables

        ranks = self._get(f"summary?{urlencode({'metric': metric or ''})}")["ranks"]
        self._announce(self._view(), only_warnings=True)
        return tables.summary(ranks)

    def spread(self, metric: str | None = None) -> pd.Series[float]:
        """The share of the variance between trials that each parameter and the seed account for."""
        import pandas as pd

        board = self._get(f"summary?{urlencode({'metric': metric or ''})}")
        if board["spread_note"]:
            warnings.warn(board["spread_note"], GpuFarmWarning, stacklevel=2)
        names, shares = ([part[key] for part in board["spread"]] for key in ("name", "share"))
        return pd.Series(shares, index=names, name=board["metric"], dtype=float)

    def to_xarray(self) -> xr.Dataset:
        """A Dataset over the parameters, `seed` and `step`, with the arrays that were returned.

        A reported metric is a curve over `step`, and its final value is `final_<name>`.
        Parameters that go together share a dimension called `config`.
        """
        from .dataset import assemble

        views = self._get("trials")
        arrays = stored_arrays.load(views, lambda trial: self._get(f"trials/{trial}/outputs"))
        return assemble(views, self._series("history"), arrays, sweep_origin.describe(self))

    def to_mlflow(self, experiment: str | None = None, tracking_uri: str | None = None) -> str:
        """Log the ended trials to MLflow, as runs under one parent run, whose id is returned.

        The experiment is by default named after the sweep. A later call adds only what is new.
        """
        from .tracking import log_sweep

        views, series, tags = (
            self._get("trials"),
            self._series("history"),
            sweep_origin.describe(self),
        )
        return log_sweep(views, series, tags, experiment or self.name, tracking_uri)

    def usage(self) -> dict[str, float | None]:
        """`held_hours` and `used_hours` of GPUs, the `cost` of those held, any `saved_hours`."""
        view = self._view()
        saved = {} if view.saved_hours is None else {"saved_hours": view.saved_hours}
        return view.usage.model_dump() | saved

    def best(self) -> dict[str, Any]:
        """The parameters of the best configuration, by its mean over the seeds."""
        view = self._view()
        if view.goal is None:
            raise InvalidSweep(
                f"Sweep '{self.name}' was launched without `maximize` or `minimize`, so there is "
                'no best. summary("metric").sort_values("mean") ranks it either way.'
            )
        top = next(iter(self._get("summary")["ranks"]), None)
        if not top or not top["n"]:
            raise GpuFarmError(
                f"No trial of '{self.name}' has a finite {view.metric} ({progress.headline(view)})."
            )
        self._announce(view, only_warnings=True)
        ended = view.counts.done + view.counts.failed + view.counts.stopped
        if top["n"] < top["seeds"] or ended < view.counts.total:
            text = f"The best so far has {top['n']} of {top['seeds']} seeds"
            warnings.warn(f"{text} ({progress.headline(view)}).", GpuFarmWarning, stacklevel=2)
        return {name: values.decode(value, self._find) for name, value in top["params"].items()}

    def trials(self, /, **params: Any) -> list[Trial]:
        """The trials with these parameter values, best first. `seed` may be among them."""
        views = self._get("trials?order=best")
        known = {"seed", *(name for view in views for name in view["params"])}
        for name, value in params.items():
            if name not in known:
                raise InvalidSweep(f"The sweep has no parameter '{name}'.{suggest(name, known)}")
            wanted = canonical(values.encode(value, self._label))
            views = [view for view in views if wanted in _spellings(view, name)]
        return [Trial(view, self._connection, self._route, self._find) for view in views]


def _spellings(view: dict[str, Any], name: str) -> list[str]:
    """What matches a parameter of a trial. An object is also matched by its label."""
    value = view["seed"] if name == "seed" else view["params"].get(name, {"$object": ""})
    is_object = isinstance(value, dict) and "$object" in value
    return [canonical(value), *([canonical(value["$object"])] if is_object else [])]
