"""The grid of a launch, with the rows of its table and with values that its code can take."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InvalidSweep
from ..spec.code import Note
from ..spec.files.table import read_table
from ..spec.grid.configurations import TABLE, Grid, read_grid
from ..spec.options.overriding import override_grid
from .target import Target


def read_axes(
    given: Any, folder: Path, target: Target, label: Callable[[Any], str] | None
) -> tuple[Grid, list[Note]]:
    """A table's path starts at `folder`. Axes that are given beside a table go before it."""
    if isinstance(given, str | os.PathLike):
        given = {TABLE: given}
    if not isinstance(given, Mapping) or TABLE not in given:
        return _read(given, target, label), []
    table, notes = given[TABLE], list[Note]()
    if isinstance(table, str | os.PathLike):
        path = folder / os.path.expanduser(table)
        if path.suffix.lower() in (".json", ".yaml", ".yml", ".xlsx", ".xls", ".ods", ".parquet"):
            raise InvalidSweep(
                f"A table is a CSV or TSV file, not {path.name}. Save it as CSV, or read it "
                "with pandas and pass the DataFrame.",
                "grid",
            )
        table, notes = read_table(path, [each.name for each in target.signature().parameters])
    rest = {name: values for name, values in given.items() if name != TABLE}
    rows, axes = _read(table, target, label), _read(rest, target, label)
    return override_grid(rows, axes, seeds_given=False), notes


def _read(given: Any, target: Target, label: Callable[[Any], str] | None) -> Grid:
    if target.kind == "function":
        return read_grid(given, label)
    return [[_unlabelled(row) for row in axis] for axis in read_grid(given, _path_text)]


def _path_text(value: Any) -> str:
    if not isinstance(value, os.PathLike):
        raise InvalidSweep(
            f"Only a function can be given a {type(value).__name__} as a value. Other code takes "
            "numbers, text, paths, lists and dicts: pass a name, and look it up in the code.",
            "grid",
        )
    return str(os.fspath(value))


def _unlabelled(data: Any) -> Any:
    if isinstance(data, dict):
        return data.get("$object") or {key: _unlabelled(item) for key, item in data.items()}
    return list(map(_unlabelled, data)) if isinstance(data, list) else data
