"""Reports what the code logs to Weights & Biases or MLflow. The calls go on to them as usual."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...hooks import importing
from ...trial import scalars
from . import claims

_MOST_HELD = 200_000

_held: list[tuple[str, int, dict[str, Any]]] = []
_counts: dict[str, int] = {}


def follow() -> None:
    importing.on_import(
        {
            "wandb.sdk.wandb_run": lambda module: _hook_wandb(module.Run),
            "wandb.sdk.lib.noop_run": lambda module: _hook_wandb(module.NoopRun),  # if disabled
            "wandb.sdk.wandb_summary": _hook_wandb_summary,
            "mlflow.tracking.client": _hook_mlflow,
        }
    )


def flush() -> None:
    """Report the points that were held back during a fit, for the names that it did not take."""
    if not _held:
        return
    held, _held[:] = list(_held), []
    for source in {source for source, _, _ in held}:
        claims.offer(source, [(step, metrics) for each, step, metrics in held if each == source])


def _log(source: str, step: Any, logged: Mapping[Any, Any]) -> None:
    metrics = dict(_numbers(logged))
    if step is None:
        step = _counts[source] = _counts.get(source, claims.first_step() - 1) + 1
    if not claims.is_fitting:
        claims.offer(source, [(int(step), metrics)])
        return
    # A framework's logger repeats what the fit reports, at other steps and sooner.
    claims.latest.setdefault(source, {}).update(metrics)
    if metrics := claims.unclaimed(metrics):
        _held[_MOST_HELD:] = [(source, int(step), metrics)]


def _numbers(logged: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in logged.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, f"{prefix}{name}.")
        elif isinstance(number := scalars.plain(value), int | float):
            yield f"{prefix}{name}", number


def _hook_wandb(run_class: type) -> None:
    def logged(_run: Any, data: Any, step: Any = None, *_: Any, **__: Any) -> None:
        _log(claims.WANDB, step, data)

    claims.expect(claims.WANDB)
    importing.call_after(run_class, "log", logged)


def _hook_wandb_summary(module: Any) -> None:
    def summarised(_summary: Any, d: Any) -> None:
        claims.keep(claims.WANDB, dict(_numbers(d)))

    importing.call_after(module.Summary, "update", summarised)


def _hook_mlflow(module: Any) -> None:
    def one(
        _client: Any,
        run_id: str,
        key: str,
        value: Any,
        timestamp: Any = None,
        step: Any = None,
        *_: Any,
        **__: Any,
    ) -> None:
        _log(claims.MLFLOW, _mlflow_step(key, step), {key: value})

    def batch(_client: Any, run_id: str, metrics: Any = (), *_: Any, **__: Any) -> None:
        for metric in metrics:
            if not metric.key.startswith("system/"):
                _log(
                    claims.MLFLOW, _mlflow_step(metric.key, metric.step), {metric.key: metric.value}
                )

    claims.expect(claims.MLFLOW)
    importing.call_after(module.MlflowClient, "log_metric", one)
    importing.call_after(module.MlflowClient, "log_batch", batch)


def _mlflow_step(key: str, step: int | None) -> int:
    """Number the values that have no step, all of which MLflow puts at step 0."""
    counter = f"{claims.MLFLOW}/{key}"
    _counts[counter] = step or _counts.get(counter, claims.first_step() - 1) + 1
    return _counts[counter]
