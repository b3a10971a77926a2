"""Calling a function with the parameters of a trial."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

from ..job import Refusal


def nested(function: Callable[..., Any], params: dict[str, Any]) -> dict[str, Any]:
    """`model.depth` as `model={"depth": ...}`, over the grid's `model` or else the default."""
    arguments = {name: value for name, value in params.items() if "." not in name}
    if len(arguments) == len(params):
        return arguments
    for name in sorted(params.keys() - arguments.keys(), key=lambda each: each.count(".")):
        top = name.partition(".")[0]
        if top not in arguments:
            arguments[top] = _default(function, top)
        arguments = _with(arguments, name.split("."), params[name], name)
    return arguments


def _with(holder: Any, keys: list[str], value: Any, name: str) -> Any:
    """A copy of `holder` with one item set, so that what the code also holds stays as it was."""
    if not keys:
        return value
    if holder is not None and not isinstance(holder, Mapping):
        raise Refusal(
            f"'{name}' sets an item of a dict, but '{name.removesuffix('.' + '.'.join(keys))}' "
            f"is of type {type(holder).__name__}. Make it a dict, or sweep a parameter of its own."
        )
    changed = copy.copy(holder) if isinstance(holder, dict) else dict(holder or {})
    changed[keys[0]] = _with(changed.get(keys[0]), keys[1:], value, name)
    return changed


def _default(function: Callable[..., Any], name: str) -> Any:
    import inspect  # few trials need it, and it is slow to import

    parameter = inspect.signature(function).parameters.get(name)
    return None if parameter is None or parameter.default is parameter.empty else parameter.default
