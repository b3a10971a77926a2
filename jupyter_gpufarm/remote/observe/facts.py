"""Owns the file in which every process of a trial records what it has seen, as lines of JSON."""

import json
import os
from collections import Counter
from typing import Any

Facts = dict[str, list[Any]]  # by kind, the fields of each fact, oldest first
_MOST_OF_A_KIND = 1000  # for each process

_recorded: set[str] = set()
_counts: Counter[str] = Counter()


def record(kind: str, *fields: Any) -> None:
    """Add a fact, unless this process has added it already. Outside a trial, do nothing."""
    folder, line = attempt_folder(), json.dumps([kind, *fields]) + "\n"
    if folder is None or line in _recorded or is_full(kind):
        return
    _recorded.add(line)
    _counts[kind] += 1
    try:
        with open(f"{folder}/facts", "ab", buffering=0) as file:
            file.write(line.encode())
    except OSError:  # such as a full disk, which the trial will meet by itself
        return


def is_full(kind: str) -> bool:
    return _counts[kind] >= _MOST_OF_A_KIND


def read(folder: str) -> Facts:
    found: Facts = {}
    path = f"{folder}/facts"
    if not os.access(path, os.F_OK):
        return found
    with open(path, "rb") as file:
        for line in file:
            try:
                kind, *fields = json.loads(line)
            except ValueError:  # a process was killed while it wrote
                continue
            found.setdefault(kind, []).append(fields)
    return found


def attempt_folder() -> str | None:
    reports = os.environ.get("GPUFARM_REPORTS")
    return reports and os.path.dirname(reports)
