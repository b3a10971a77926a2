"""Writes a parameter's value as text, in the forms that programs read."""

import json
import math
import re
from typing import Any


def variable_for(name: str) -> str:
    return "GPUFARM_PARAM_" + re.sub(r"[^A-Z0-9]", "_", name.upper())


def neutral(value: Any) -> str:
    """Write a value for any language: text as it is, and the rest as JSON."""
    return str(value) if type(value) in (str, float) else json.dumps(value, ensure_ascii=False)


def keeping_keys(value: Any) -> str:
    """Write a value as `neutral` does, or as Python if JSON would turn its keys into text."""
    return python(value) if _has_typed_keys(value) else neutral(value)


def _has_typed_keys(value: Any) -> bool:
    if isinstance(value, dict):
        return any(not isinstance(key, str) or _has_typed_keys(value[key]) for key in value)
    return isinstance(value, list | tuple) and any(map(_has_typed_keys, value))


def python(value: Any) -> str:
    """Write a value as a Python expression that needs no import."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {python(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(python, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(python, value))}{',' * (len(value) == 1)})"
    return repr(value)


def hydra(value: Any) -> str:
    """Write a value for Hydra, which may read unquoted text as a number, a list or a sweep."""
    if isinstance(value, dict):
        pairs = (f"{neutral(key)}:{hydra(item)}" for key, item in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(hydra, value))}]"
    if not isinstance(value, str):
        return neutral(value)
    is_word = value.lower() in ("true", "false", "null", "inf", "nan")
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_./-]*", value) and not is_word:
        return value
    # Only the backslashes before a quote are escapes.
    escaped = re.sub(r"(\\*)('|\Z)", lambda m: m[1] * 2 + (m[2] and "\\'"), value)
    return f"'{escaped}'"
