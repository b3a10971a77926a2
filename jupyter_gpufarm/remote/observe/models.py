"""Records each new model that a trial starts to fit.

A new model is a Keras model at its first fit, a PyTorch optimizer over weights that no earlier one
had, or the code's own call to a scikit-learn predictor's `fit`. So fine-tuning in two phases is one
model, and a loop over folds is several.
"""

import os
import sys
import weakref
from collections.abc import Iterable
from typing import Any

from ..hooks import callers, importing
from ..trial import exiting
from . import facts

_seen: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_count = 0
_has_network = False


def install() -> None:
    importing.on_import(
        {"torch.optim.optimizer": _watch_optimizers, "sklearn.base": _watch_estimators}
    )


def starts_fitting(parts: Iterable[Any]) -> None:
    """Record a new network, unless an earlier one had some of these `parts`."""
    global _has_network
    by_id = {id(part): part for part in parts}
    if by_id and not any(key in _seen for key in by_id):
        _has_network = True
        _record()
    _seen.update(by_id)


def _record() -> None:
    """Record a new model, with the sizes that the reports and the log have now."""
    global _count
    if not facts.is_full("model") and (folder := facts.attempt_folder()):
        _count += 1
        exiting.flush_streams()
        facts.record("model", _count, _size(f"{folder}/reports"), _size(f"{folder}/log"))


def _watch_estimators(module: Any) -> None:
    def fitting(estimator: Any) -> None:
        # After a network, a predictor most likely only scores that network, as a probe does.
        if _has_network or getattr(estimator, "warm_start", False):
            return
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_name != "wrapper":  # that of `_fit_context`
            frame = frame.f_back
        if frame.f_back and callers.is_users(frame.f_back) and hasattr(estimator, "predict"):
            _record()

    importing.call_before(module.BaseEstimator, "_validate_params", fitting)


def _watch_optimizers(module: Any) -> None:
    def made(optimizer: Any, *_: Any, **__: Any) -> None:
        weights = (weight for group in optimizer.param_groups for weight in group["params"])
        of_a_model = sys.modules["torch"].nn.Parameter  # not an input that is being optimised
        starts_fitting(
            each for each in weights if isinstance(each, of_a_model) and each.requires_grad
        )

    importing.call_after(module.Optimizer, "__init__", made)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0
