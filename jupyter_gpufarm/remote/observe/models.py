"""Noticing each new model that a trial starts to fit.

A new model is a Keras model at its first fit, or a PyTorch optimizer over weights that no earlier
one had. So fine-tuning in two phases is one model, and a loop over folds is several.
"""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Iterable
from typing import Any

from ..process import exiting, importing
from . import facts

_seen: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_count = 0


def install() -> None:
    importing.on_import({"torch.optim.optimizer": _watch_optimizers})


def starts_fitting(parts: Iterable[Any]) -> None:
    """Record a new model, with how far the reports and the log have got, if `parts` are new."""
    global _count
    by_id = {id(part): part for part in parts}
    is_new = by_id and not any(key in _seen for key in by_id) and not facts.is_full("model")
    _seen.update(by_id)
    if is_new and (folder := facts.attempt_folder()):
        _count += 1
        exiting.flush_streams()
        facts.record("model", _count, _size(f"{folder}/reports"), _size(f"{folder}/log"))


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
