"""`Sweep`, the user's handle on one sweep, and the functions that find sweeps."""

from __future__ import annotations

import json
import math
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from ..errors import GpuFarmError, GpuFarmWarning, InvalidSweep, NotFound, WaitTimeout, suggest
from ..remote import values
from ..spec import sheets
from ..spec.api.views import SweepView, TrialState
from ..spec.grid.configurations import canonical
from ..spec.options.launch_options import read_options
from ..version import __version__
from . import progress, pruning, ranking, revising, stored_arrays
from .connection import Connection
from .display import outputs
from .handle import Handle, route_of
from .trial import Trial

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

_CANCEL_TIMEOUT = 20.0  # seconds that `cancel` waits for the running trials to end


class Sweep(Handle):
    """A sweep, from `launch`, `get` or `sweeps`. In a notebook it is shown live.

    It holds none of the sweep's state: each call asks the server.
    """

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
                    time.sleep(max(0, again - time.monotonic()))  # in case the server did not wait
            line.show(view)
        except KeyboardInterrupt:
            print(f"\nSweep '{self.name}' goes on; cancel() stops it.", file=sys.stderr, end="")
            raise
        finally:
            line.close()
        outputs.refresh(self)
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
        deadline = time.monotonic() + _CANCEL_TIMEOUT
        while self._view().counts.running and time.monotonic() < deadline:
            time.sleep(0.05)
        outputs.refresh(self)
        return self

    def retry(
        self,
        code: Any = None,
        *,
        include: str | Path | Sequence[str | Path] | None = None,
        pip: str | Sequence[str] | None = None,
        env: Mapping[str, object] | None = None,
        timeout: float | str | None = None,
    ) -> Sweep:
        """Run the failed trials again. Finished trials stay as they are.

        With any argument, the failed and queued trials and later `extend`s get a new revision.

        Args:
            code: The mended code, as for `launch`. Without it, the frozen code runs again.
            include: More files to ship.
            pip: More packages to install.
            env: More variables to set.
            timeout: A new limit for each attempt.
        """
        revising.retry(self, code, {"include": include, "pip": pip, "env": env, "timeout": timeout})
        return self

    def extend(
        self,
        grid: Any = None,
        seeds: Any = None,
        samples: int | None = None,
        *,
        earlier: Mapping[str, Any] | None = None,
    ) -> Sweep:
        """Add values, axes, seeds or a search's samples, and run only those.

        A count is the new total. For a new axis, `earlier` gives the value that the trials so far
        had, as in `extend({"dropout": [0.2]}, earlier={"dropout": 0})`; by default the code's own.
        """
        revising.extend(self, grid, seeds, samples, earlier)
        return self

    def rank(
        self,
        *,
        maximize: str | None = None,
        minimize: str | None = None,
        rank_by: Literal["last", "best"] | None = None,
        average_over: str | Sequence[str] | None = None,
        metrics: str | Sequence[str | Mapping[str, Any]] | Mapping[str, Any] | None = None,
    ) -> Sweep:
        """Change what the sweep is ranked by, on every screen. This is stored, and runs nothing.

        Args:
            maximize: Rank by this metric, highest first.
            minimize: Rank by this metric, lowest first.
            rank_by: Which point of a reported curve counts. A returned value goes first.
            average_over: The axes that are repeats, such as "fold". `[]` means none.
            metrics: More metrics to read from the stored logs and JSON outputs: names, or
                {name: pattern}.
        """
        given = {"maximize": maximize, "minimize": minimize, "rank_by": rank_by}
        self._rank({**given, "average_over": average_over, "metrics": metrics})
        self._announce_ranking(self._connection.get(self._route)["leaders"])
        outputs.refresh(self)
        return self

    def prune(self, keep: int) -> int:
        """Delete the outputs of all but the best `keep` configurations, and return the bytes freed.

        Outputs in `storage` go too. Metrics, curves and logs stay.
        """
        return pruning.prune(self, keep)

    def plot(
        self,
        kind: str = "leaderboard",
        metric: str | None = None,
        *,
        top: int | None = None,
        x: str | None = None,
        y: str | None = None,
        log: bool | None = None,
        width: float = 3.4,
    ) -> Figure:
        """Draw the results as a matplotlib Figure that is fit to print.

        Args:
            kind: "leaderboard", "curves" or "heatmap".
            metric: What to draw. By default the metric that ranks.
            top: How many configurations to draw: by default 20 on a leaderboard, and 6 curves.
            x: The parameter along a heatmap.
            y: The parameter up its side.
            log: Whether the metric's scale is logarithmic. By default its values decide.
            width: In inches. The default fits one column of a two-column page.
        """
        from .plots.plotting import plot

        return plot(self._get, kind, metric, top=top, x=x, y=y, log=log, width=width)

    def delete(self) -> None:
        """Remove its folder, with every result. Files in `storage` stay."""
        self._connection.send("DELETE", self._route)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each trial: its parameters, seed, metrics and how it went."""
        from . import tables  # pandas is slow to import, and launching does not need it

        return tables.trials(self._get("trials"))

    def history(self) -> pd.DataFrame:
        """A row for each `report`. In a large table that is nearly empty, columns are sparse."""
        from . import tables

        return self._connection.read_lines(f"{self._route}/history", tables.history)

    def telemetry(self) -> pd.DataFrame:
        """A row for each second of each trial on each of its devices."""
        from . import tables

        return tables.telemetry(self._series("telemetry"))

    def summary(self, metric: str | ranking.Metrics | None = None) -> pd.DataFrame:
        """A row for each configuration, with the 95% interval of its mean.

        The best by the sweep's own goal comes first, whichever `metric` is shown. Several metrics
        stand side by side, and `pareto` marks the rows that no other beats on all. A dict says
        what is better, as in {"nse": "maximize", "rmse": "minimize", "bias": "zero"}.
        """
        from . import tables

        columns, board = self._summary(metric)
        self._announce_ranking(board)
        return ranking.with_verdict(tables.summary(*columns), board)

    def spread(self, metric: str | None = None) -> pd.Series[float]:
        """The share of the variance between trials that each parameter and the seed account for."""
        import pandas as pd

        leaders = self._leaderboard(metric)
        if leaders["spread_note"]:
            warnings.warn(leaders["spread_note"], GpuFarmWarning, stacklevel=2)
        names, shares = ([part[key] for part in leaders["spread"]] for key in ("name", "share"))
        return pd.Series(shares, index=names, name=leaders["metric"], dtype=float)

    def to_xarray(self) -> xr.Dataset:
        """A Dataset over the parameters, `seed` and `step`, with the arrays that were returned.

        A reported metric is a curve over `step`, and its final value is `final_<name>`.
        Parameters that go together share a dimension called `config`.
        """
        from .dataset.assembly import assemble

        views = self._get("trials")
        arrays = stored_arrays.load(views, lambda trial: self._get(f"trials/{trial}/outputs"))
        return assemble(views, self._series("history"), arrays, self._provenance())

    def to_mlflow(self, experiment: str | None = None, tracking_uri: str | None = None) -> str:
        """Log the ended trials to MLflow, as runs under one parent run, whose id is returned.

        The experiment is by default named after the sweep. A later call adds only what is new.
        """
        from .tracking import log_sweep

        views, series, tags = self._get("trials"), self._series("history"), self._provenance()
        return log_sweep(views, series, tags, experiment or self.name, tracking_uri)

    def usage(self) -> dict[str, float | None]:
        """`held_hours` and `used_hours` of GPUs, the `cost` of those held, any `saved_hours`."""
        view = self._view()
        saved = {} if view.saved_hours is None else {"saved_hours": view.saved_hours}
        return view.usage.model_dump() | saved

    def best(self) -> dict[str, Any]:
        """The parameters of the best configuration, by its mean over seeds and any repeats."""
        view = self._view()
        if view.goal is None:
            raise InvalidSweep(
                f"Sweep '{self.name}' has no `maximize` or `minimize`, so there is no best. "
                'Give it one, as in rank(maximize="accuracy").'
            )
        board = self._leaderboard()
        if board["best"] is None:
            raise GpuFarmError(
                f"No trial of '{self.name}' has a finite {view.metric} ({progress.headline(view)})."
            )
        self._announce_ranking(board)
        top = board["ranks"][board["best"]]
        ended = view.counts.done + view.counts.failed + view.counts.stopped
        needed, what = (top["repeats"], "repeats") if top["repeats"] else (top["seeds"], "seeds")
        if top["n"] < needed or not top["whole"] or ended < view.counts.total:
            text = f"The best so far has {top['n']} of {needed} {what}"
            warnings.warn(f"{text} ({progress.headline(view)}).", GpuFarmWarning, stacklevel=2)
        return {
            name: values.decode(value, self._object_of) for name, value in top["params"].items()
        }

    def trials(self, /, **params: Any) -> list[Trial]:
        """The trials with these parameter values, best first. `seed` and `state` may be among them.

        A parameter that is called `state` goes before the state of the trial.
        """
        views = self._get("trials?order=best")
        known = {"seed", *(name for view in views for name in view["params"])}
        for name, value in params.items():
            if name == "state" and name not in known:
                views = _in_state(views, value)
                continue
            if name not in known:
                raise InvalidSweep(f"The sweep has no parameter '{name}'.{suggest(name, known)}")
            wanted = canonical(values.encode(value, self._label_of))
            views = [view for view in views if wanted in _spellings(view, name)]
        return [Trial(view, self._connection, self._route, self._object_of) for view in views]

    def __repr__(self) -> str:
        try:
            view = self._view()
        except NotFound:
            return f"<Sweep {self.name}: deleted>"
        return f"<Sweep {self.name}: {view.state}, {progress.headline(view)}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        return outputs.mimebundle(self)

    def _ipython_display_(self) -> None:
        outputs.display(self)

    def _rank(self, given: Mapping[str, Any]) -> None:
        self._post("rank", **ranking.rank_request(given), secrets=self._secrets())

    def _summary(
        self, metric: str | ranking.Metrics | None
    ) -> tuple[tuple[sheets.Columns, sheets.Columns], Any]:
        """Fetch the columns of a summary, and the leaderboard of its first metric."""
        if metric is None or isinstance(metric, str):
            board = self._leaderboard(metric)
            return sheets.summary_columns(board["ranks"]), board
        found = self._get(f"summaries?{ranking.side_by_side_query(metric)}")
        if found["guess"]:
            progress.tell(f"{found['guess']} To say otherwise, give {found['directions']}, edited.")
        return sheets.side_by_side_columns(found), found["leaderboards"][0]

    def _provenance(self) -> dict[str, str]:
        """Say where the results came from, as text that any file format can hold."""
        spec, workers = self._get("spec"), self._get("environment")
        code, view = self._get("revisions")[-1]["code"], self._view()
        facts = {
            "sweep": spec["name"],
            "sweep_id": spec["id"],
            "created": datetime.fromtimestamp(spec["created"], UTC).isoformat(timespec="seconds"),
            "code": code["signature"]["name"],
            "code_hash": code["digest"],
            "git_commit": code["git_commit"],
            "python": workers["python"] or code["python"],
            "versions": workers["versions"] and json.dumps(workers["versions"], sort_keys=True),
            "launch_versions": code["versions"] and json.dumps(code["versions"], sort_keys=True),
            "gpu_model": ", ".join(workers["gpu_models"]),
            "profile": spec["profile"]["name"],
            str(view.goal): view.metric,
            "rank_by": view.rank_by if view.rank_by == "best" else None,
            "average_over": ", ".join(view.average_over),
            "gpufarm_version": __version__,
        }
        return {name: fact for name, fact in facts.items() if fact}


def get(name: str) -> Sweep:
    """The sweep of this name, whoever launched it and whenever."""
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise NotFound(f"There is no sweep {name!r}. gf.sweeps() lists them.")
    connection = Connection()
    return Sweep(SweepView.model_validate(connection.get(f"{route_of(name)}/status")), connection)


def sweeps() -> list[Sweep]:
    """All sweeps, newest first."""
    return [Sweep(view, Connection()) for view in views()]


def views() -> list[SweepView]:
    return [SweepView.model_validate(view) for view in Connection().get("sweeps")]


def _in_state(views: list[dict[str, Any]], state: Any) -> list[dict[str, Any]]:
    if state not in (states := get_args(TrialState)):
        raise InvalidSweep(
            f"A trial's state is one of {', '.join(states)}, not {state!r}.", "state"
        )
    return [view for view in views if view["state"] == state]


def _spellings(view: dict[str, Any], name: str) -> list[str]:
    """List the texts that match a trial's value of `name`. An object also matches its label."""
    value = view["seed"] if name == "seed" else view["params"].get(name, {"$object": ""})
    is_object = isinstance(value, dict) and "$object" in value
    return [canonical(value), *([canonical(value["$object"])] if is_object else [])]
