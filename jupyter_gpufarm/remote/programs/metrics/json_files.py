"""Reads the numbers in the JSON files that a trial has written."""

import json
import os
from collections.abc import Iterator
from typing import Any

LARGEST = 5 << 20
_MOST_FILES = 50
_DEEPEST = 5
_OF_TRACKERS = ("/wandb/", "/mlruns/")  # these repeat what was logged


def numbers_in(paths: list[str]) -> dict[str, dict[str, float]]:
    """Read each file's numbers by dotted key, the newest file first. A list gives its last item."""
    wanted = [path for path in paths if not any(part in path for part in _OF_TRACKERS)]
    wanted = [path for path in wanted if os.path.isfile(path) and os.path.getsize(path) <= LARGEST]
    newest = sorted(wanted, key=os.path.getmtime, reverse=True)[:_MOST_FILES]
    return {path: numbers for path in newest if (numbers := dict(_flat(_load(path))))}


def look_up(numbers: dict[str, float], name: str) -> float | None:
    """Find the number at `name`, or at the only key that ends in it, as `metrics.accuracy`."""
    nested = [value for key, value in numbers.items() if key.endswith(f".{name}")]
    return numbers.get(name, nested[0] if len(nested) == 1 else None)


def _load(path: str) -> Any:
    with open(path, "rb") as file:
        data = file.read()
    try:
        if not path.endswith(".jsonl"):
            return json.loads(data)
        return [json.loads(line) for line in data.splitlines() if line.strip()]
    except (ValueError, RecursionError):
        return None


def _flat(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, float]]:
    if type(value) in (int, float) and key:
        yield key, value
    elif depth < _DEEPEST and isinstance(value, dict):
        for name, item in value.items():
            yield from _flat(item, f"{key}.{name}" if key else name, depth + 1)
    elif depth < _DEEPEST and isinstance(value, list):
        for item in value[-100:]:  # rows may have different keys; a later one replaces an earlier
            yield from _flat(item, key, depth + 1)
