"""Logging a sweep to MLflow: a parent run, and under it a run for each trial that has ended."""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from ..errors import GpuFarmError
from ..remote import values
from ..spec.grid.configurations import show
from ..spec.sheets import renamed

Record = dict[str, Any]
_STATUS = {"done": "FINISHED", "stopped": "FINISHED", "failed": "FAILED"}
_LONGEST_NAME, _LONGEST_TEXT = 240, 5000  # within MLflow's limits
_SWEEP, _ATTEMPT = "gpufarm.sweep_id", "gpufarm.attempt"


def log_sweep(
    views: list[Record], series: list[Record], facts: Record, experiment: str, uri: str | None
) -> str:
    try:
        from mlflow import MlflowClient
    except ImportError:
        raise GpuFarmError("to_mlflow() needs MLflow: pip install mlflow") from None
    client = MlflowClient(uri)
    found = client.get_experiment_by_name(experiment)
    place = found.experiment_id if found else client.create_experiment(experiment)
    earlier = _earlier_runs(client, place, facts["sweep_id"])
    tags = {f"gpufarm.{name}": fact[:_LONGEST_TEXT] for name, fact in facts.items()}
    parent = earlier.get(None) or client.create_run(place, tags=tags, run_name=facts["sweep"])
    tags["mlflow.parentRunId"] = parent.info.run_id
    reports = {trial["trial"]: trial["rows"] for trial in series}
    for view in (view for view in views if view["state"] in _STATUS):
        attempt = f"{view['id']}/{view['attempts']}"
        if attempt in earlier and earlier[attempt].info.status != "RUNNING":
            continue
        if attempt in earlier:  # the call that began it was interrupted
            client.delete_run(earlier[attempt].info.run_id)
        run = client.create_run(place, tags={**tags, _ATTEMPT: attempt}, run_name=view["id"])
        client.log_batch(run.info.run_id, **_batch(view, reports.get(view["id"], []), run))
        client.set_terminated(run.info.run_id, _STATUS[view["state"]])
    client.set_terminated(parent.info.run_id)
    return str(parent.info.run_id)


def _earlier_runs(client: Any, experiment: str, sweep_id: str) -> dict[str | None, Any]:
    """Find the runs that are logged already, by trial and attempt. The parent's key is None."""
    runs, token = {}, None
    while True:
        page = client.search_runs([experiment], f"tags.`{_SWEEP}` = '{sweep_id}'", page_token=token)
        runs.update({run.data.tags.get(_ATTEMPT): run for run in page})
        if not (token := page.token):
            return runs


def _batch(view: Record, reports: list[Any], run: Any) -> Record:
    from mlflow.entities import Metric, Param, RunTag

    params, _ = renamed(view["params"], {}, ["seed"])
    params["seed"] = view["seed"]
    points = list(_points(view["metrics"], reports, run.info.start_time))
    words = {name: text for name, text in view["metrics"].items() if isinstance(text, str)}
    words |= {"gpufarm.error": view["error"]} if view["error"] else {}
    keys = _keys([*params, *words, *(point[0] for point in points)])
    return {
        "params": [
            Param(keys[name], (value if isinstance(value, str) else show(value))[:_LONGEST_TEXT])
            for name, value in params.items()
        ],
        "metrics": [Metric(keys[name], *point) for name, *point in points],
        "tags": [RunTag(keys[name], text[:_LONGEST_TEXT]) for name, text in words.items()],
    }


def _points(finals: Record, reports: list[Any], now: int) -> Iterator[tuple[Any, ...]]:
    """Yield name, value, milliseconds and step. MLflow shows the value of the highest step."""
    last: dict[str, tuple[int, Any]] = {}
    for step, at, reported in reports:
        for name, value in reported.items():
            if isinstance(number := values.decode(value), int | float):
                last[name] = max(last.get(name, (step, value)), (step, value), key=itemgetter(0))
                yield name, float(number), int(at * 1000), step
    for name, value in finals.items():
        step, reported = last.get(name, (-1, None))
        if value != reported and isinstance(number := values.decode(value), int | float):
            yield name, float(number), now, step + 1


def _keys(names: list[str]) -> dict[str, str]:
    """Map each name to one that MLflow takes, which must be valid as a relative path."""
    keys: dict[str, str] = {}
    for name in dict.fromkeys(names):
        key = re.sub(r"[^\w./ -]|^[./]|/$|(?<=/)[./]", "_", name[:_LONGEST_NAME]) or "_"
        while key != name and (key in names or key in keys.values()):
            key += "_"
        keys[name] = key
    return keys
