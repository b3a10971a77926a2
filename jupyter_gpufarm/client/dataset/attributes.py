"""Merges the attributes that trials gave an array, into ones that netCDF and Zarr leave alone."""

import json
import re
from collections.abc import Iterable
from typing import Any

from .blocks import texts

# A reader would decode the values by these, or the format has them for its own use.
_RESERVED = (
    *("scale_factor", "add_offset", "missing_value", "coordinates", "dtype", "calendar", "bounds"),
    *("CLASS", "NAME", "DIMENSION_LIST", "DIMENSION_LABELS", "REFERENCE_LIST"),
)


def merged(given: Iterable[dict[str, Any]], holds_times: bool = False) -> dict[str, Any]:
    """Keep the attributes on which all agree. A reserved one gets `original_` before its name."""
    found: dict[str, dict[str, Any]] = {}
    for attrs in given:
        for name, value in attrs.items():
            found.setdefault(name, {})[json.dumps(value)] = value
    attrs = {}
    for name, (value, *others) in ((name, each.values()) for name, each in found.items()):
        is_encoding = name == "units" and (holds_times or " since " in str(value))
        fit = re.sub(r"[^\w.@+ -]|^\W| $", "_", name)[:60] or "_"
        if is_encoding or fit in _RESERVED or fit.startswith("_"):
            fit = f"original_{fit.lstrip('_')}"
        if not others:
            attrs[fit] = texts([value])[0] if isinstance(value, str) else value
    return attrs
