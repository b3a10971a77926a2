"""Warns of captured values that make all seeds alike, and of names that a trial will lack."""

import builtins
import functools
import sys
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from ...errors import suggest
from .. import origins
from ..data.holders import base_names
from ..functions.bytecode import uses_of
from ..functions.object_graph import ObjectGraph, Variable
from ..functions.reducing import Reducer
from .gpus import OTHER_GPU, other_gpu_warning

_MOST_TEXTS = 20  # of one variable: enough to spot paths without a look at every word of a corpus
_BUILD = "every seed starts from the same weights. To vary them, build it inside the function."
_WARNINGS = {
    "model": f"a built model, so {_BUILD}",
    "optimizer": f"a built optimizer, so {_BUILD}",
    "generator": "a random number generator whose state is captured, so every seed draws the same "
    "numbers from it. Create it inside the function, from `seed`.",
}
_ROLES = {
    "torch.Module": "model",
    "keras.Model": "model",
    "torch.Optimizer": "optimizer",
    "keras.BaseOptimizer": "optimizer",
    "numpy.Generator": "generator",
    "numpy.RandomState": "generator",
    "torch.Generator": "generator",
    "random.Random": "generator",
}


class Captures:
    """Notes the models, generators and texts among the objects that `ObjectGraph` visits."""

    def __init__(self, reducer: Reducer) -> None:
        self.variables: dict[Variable, None] = {}
        self.texts: dict[Variable, list[str | PurePath]] = {}
        self._reducer = reducer
        self._roles: dict[Variable, dict[str, Any]] = {}

    def observe(self, value: Any, owner: Variable) -> None:
        self.variables.setdefault(owner)
        role = _role(type(value))  # type: ignore[arg-type]
        if role == "text":
            texts = self.texts.setdefault(owner, [])
            if len(texts) < _MOST_TEXTS and (value is owner.value or _may_be_a_place(str(value))):
                texts.append(value if isinstance(value, PurePath) else str(value))
        elif role and role not in self._roles.get(owner, ()) and self._matters(role, value, owner):
            self._roles.setdefault(owner, {})[role] = value

    def warnings(self) -> Iterator[str]:
        for owner, found in self._roles.items():
            role = next(role for role in _WARNINGS if role in found)
            yield f"{owner} {'is' if found[role] is owner.value else 'holds'} {_WARNINGS[role]}"
        for owner, texts in self.texts.items():
            if device := next((str(t) for t in texts if OTHER_GPU.fullmatch(str(t))), None):
                yield other_gpu_warning(str(owner), device)

    def _matters(self, role: str, value: Any, owner: Variable) -> bool:
        if role == "generator":
            # A fitted estimator keeps the one that it used, and draws nothing more from it.
            is_estimator = type(owner.value).__module__.startswith("sklearn.")
            return not is_estimator and not self._reducer.is_singleton(value)
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.nn.Module):  # a loss or a frozen network is no concern
            return any(each.requires_grad for each in value.parameters())
        return bool(getattr(value, "built", True)) or role == "optimizer"


@functools.lru_cache(maxsize=1024)
def _role(kind: type) -> str | None:
    names = base_names(kind)
    if kind is str or issubclass(kind, PurePath) or "torch.device" in names:
        return "text"
    return next((_ROLES[name] for name in names if name in _ROLES), None)


def _may_be_a_place(text: str) -> bool:
    """Say whether the text may be a path or the name of a device."""
    return len(text) < 500 and any(mark in text for mark in "/.:")


def missing_names(graph: ObjectGraph, reducer: Reducer) -> Iterator[str]:
    functions = [each for each in graph.functions if origins.is_users(each.__globals__)]
    written = {name for each in functions for name in uses_of(each.__code__).writes}
    for function in functions:
        variables, needs = function.__globals__, uses_of(function.__code__).needs
        for name in sorted(needs - written - variables.keys() - vars(builtins).keys()):
            if (id(variables), name) not in reducer.recomputed:
                yield (
                    f"{function.__qualname__} uses '{name}', which is not defined, so a trial that "
                    f"gets there fails. Define it before the launch.{suggest(name, variables)}"
                )
        if not reducer.shared_module(variables):
            for name in sorted(needs & {"globals", "eval"} - variables.keys()):
                yield (
                    f"{function.__qualname__} calls {name}(), but only the variables that the code "
                    "names are sent to workers. Look things up in a dict of your own instead."
                )
