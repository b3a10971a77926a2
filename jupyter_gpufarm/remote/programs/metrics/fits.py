"""Reports the progress of Keras, Lightning and Hugging Face's Trainer."""

import functools
import os
from collections.abc import Mapping
from typing import Any

from ...hooks import importing
from ...observe import models
from ...trial import scalars
from . import claims

_next_step = 0
_wanted = ""  # the name of the ranking metric


def follow() -> None:
    """Hook each framework now or when it is imported."""
    importing.on_import(_HOOKS)


def look_for(metric: str | None) -> None:
    global _wanted
    _wanted = metric or ""


def _plain(logs: Mapping[str, Any]) -> dict[str, Any]:
    plain = {str(name): scalars.plain(value) for name, value in logs.items()}
    return {name: value for name, value in plain.items() if value is not None}


def _report(source: str, epoch: int, logs: Mapping[str, Any]) -> None:
    """Report an epoch. A second fit continues the first's steps, so no step has two values."""
    global _next_step
    if metrics := _plain(logs):
        step = max(epoch, _next_step)
        _next_step = step + 1
        claims.offer(source, [(step, metrics)])


def _hook_keras(keras: Any) -> None:
    """Hook `History`, which every fit calls at each epoch, after the user's own callbacks."""

    def began(history: Any, *_: Any, **__: Any) -> None:
        claims.expect(claims.KERAS)
        models.starts_fitting([history.model])

    def epoch_ended(history: Any, epoch: int, logs: Any = None) -> None:
        if getattr(history.model, "history", None) is history:
            _report(claims.KERAS, epoch, logs or {})

    def stopped(callback: Any, *_: Any, **__: Any) -> None:
        # Keras 2 restores the best weights only if it stopped early.
        restores = callback.stopped_epoch > 0 or not keras.__version__.startswith("2")
        if callback.restore_best_weights and callback.best_weights is not None and restores:
            history = callback.model.history
            at = history.epoch.index(callback.best_epoch)
            curves = {n: c for n, c in history.history.items() if len(c) == len(history.epoch)}
            claims.keep(claims.KERAS, _plain({name: curve[at] for name, curve in curves.items()}))

    importing.call_after(keras.callbacks.History, "on_train_begin", began)
    importing.call_after(keras.callbacks.History, "on_epoch_end", epoch_ended)
    importing.call_after(keras.callbacks.EarlyStopping, "on_train_end", stopped)


def _hook_trainer(module: Any) -> None:
    def named(logs: Mapping[str, Any]) -> dict[str, Any]:
        """Also offer `eval_accuracy` as `accuracy`, the name that `compute_metrics` gave it."""
        metrics = {n: value for n, value in _plain(logs).items() if n not in ("step", "epoch")}
        if _wanted != "loss" and f"eval_{_wanted}" in metrics:
            metrics.setdefault(_wanted, metrics[f"eval_{_wanted}"])
        return metrics

    def logged(trainer: Any, logs: Mapping[str, Any], *_: Any, **__: Any) -> None:
        if trainer.is_world_process_zero():
            claims.offer(claims.TRAINER, [(trainer.state.global_step, named(logs))])

    def loaded_best(trainer: Any) -> None:
        step = int(os.path.basename(trainer.state.best_model_checkpoint).rpartition("-")[2])
        for logs in trainer.state.log_history:
            if logs["step"] == step and any(name.startswith("eval_") for name in logs):
                claims.keep(claims.TRAINER, named(logs))

    importing.call_before(
        module.Trainer, "__init__", lambda *_, **__: claims.expect(claims.TRAINER)
    )
    importing.call_after(module.Trainer, "log", logged)
    importing.call_after(module.Trainer, "_load_best_model", loaded_best)


def _hook_lightning(lightning: Any) -> None:
    initialise = lightning.Trainer.__init__
    reporter = type("GpuFarmReporter", (_LightningReporter, lightning.Callback), {})

    @functools.wraps(initialise)
    def with_reporter(trainer: Any, *arguments: Any, **options: Any) -> None:
        initialise(trainer, *arguments, **options)
        trainer.callbacks = [reporter(), *trainer.callbacks]  # the list may be the user's own

    lightning.Trainer.__init__ = with_reporter


class _LightningReporter:
    """Reports an epoch when the next begins, since a module logs its last values late."""

    def __init__(self) -> None:
        self._epoch: int | None = None
        self._sent: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).__bases__[1], ()  # a spawned process could not import this class

    def setup(self, trainer: Any, *_: Any, **__: Any) -> None:
        claims.expect(claims.LIGHTNING)

    def on_train_epoch_start(self, trainer: Any, _: Any) -> None:
        self.on_train_end(trainer, None)
        self._epoch = trainer.current_epoch

    def on_train_end(self, trainer: Any, _: Any) -> None:
        if self._epoch is not None:
            self._send(trainer, self._epoch)
        self._epoch = None

    def on_validation_end(self, trainer: Any, _: Any) -> None:
        if trainer.state.fn != "fit":
            self._send(trainer, 0)

    def on_test_end(self, trainer: Any, _: Any) -> None:
        self._send(trainer, 0)

    def _send(self, trainer: Any, epoch: int) -> None:
        """Report only new values: `callback_metrics` keeps old ones until they are replaced."""
        metrics = dict(trainer.callback_metrics)
        fresh = {name: each for name, each in metrics.items() if self._sent.get(name) is not each}
        self._sent = metrics
        if trainer.is_global_zero:
            _report(claims.LIGHTNING, epoch, fresh)


_HOOKS = {
    "keras": _hook_keras,
    "tf_keras": _hook_keras,
    "lightning.pytorch": _hook_lightning,
    "pytorch_lightning": _hook_lightning,
    "transformers.trainer": _hook_trainer,
}
