"""Reading large amounts of our own JSON."""

import json
from typing import Any

from pydantic_core import from_json


def loads(data: bytes) -> Any:
    """Decode as `json.loads` does, in half the time."""
    try:
        return from_json(data, cache_strings="keys")
    except ValueError:  # it refuses lone surrogates, which a parameter may hold
        return json.loads(data)
