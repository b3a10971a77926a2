"""Encodes parameters and metrics as strict JSON, with tags for what JSON lacks."""

import contextlib
import math
from collections.abc import Callable
from typing import Any


def encode(value: Any, label: Callable[[Any], str] | None = None) -> Any:
    """Return `value` as JSON data. `label` names other objects; without it they raise TypeError."""
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind is list:
        return [encode(item, label) for item in value]
    if kind is tuple:
        return {"$tuple": [encode(item, label) for item in value]}
    if kind is dict and all(type(key) is str and not key.startswith("$") for key in value):
        return {key: encode(item, label) for key, item in value.items()}
    if kind is dict and not any(isinstance(key, tuple) for key in value):  # JSON has only text keys
        with contextlib.suppress(TypeError):  # if it holds an object, the whole of it is labelled
            return {"$dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if kind.__module__ == "numpy" and value.shape == () and value.dtype.kind in "biufU":
        return encode(value.item(), label)
    if label is None:
        raise TypeError(f"a {kind.__name__} cannot be stored as a value")
    return {"$object": label(value)}


def decode(data: Any, find: Callable[[str], Any] = str) -> Any:
    """Reverse `encode`. `find` gives the object for a label; by default the label stays."""
    if isinstance(data, list):
        return [decode(item, find) for item in data]
    if not isinstance(data, dict):
        return data
    if "$float" in data:
        return float(data["$float"])
    if "$tuple" in data:
        return tuple(decode(item, find) for item in data["$tuple"])
    if "$dict" in data:
        return {decode(key, find): decode(item, find) for key, item in data["$dict"]}
    if "$object" in data:
        return find(data["$object"])
    return {key: decode(item, find) for key, item in data.items()}
