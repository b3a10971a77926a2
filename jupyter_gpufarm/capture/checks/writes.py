"""Finds the captured values that the code assigns into, as in `results[index] = value`."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from ..data.holders import class_names
from ..syntax import UNKNOWN
from .units import Unit

_WRITERS = {"append", "resize", "flush", "create_array", "create_dataset", "create_group"}
_SAVERS = {"to_zarr", "save_array", "save_group"}  # these take the store as an argument


def assigned_values(units: list[Unit]) -> dict[str, Any]:
    """Give each value by its name in the code. A trial catches the writes that this misses."""
    found = {}
    for unit in units:
        for target in (each for node in unit.nodes for each in _targets(node)):
            while isinstance(target, ast.Subscript) and unit.constant(target) is UNKNOWN:
                target = target.value
            if (value := unit.constant(target)) is not UNKNOWN:
                found[ast.unparse(target)] = value
    return found


def lost_writes(assigned: Mapping[str, Any]) -> Iterator[str]:
    for name, value in assigned.items():
        if "numpy.memmap" in class_names(value) and value.mode in ("r+", "w+"):
            yield (
                f"'{name}' is a memory map, but each trial has a private copy, so what it writes "
                f"there never reaches {value.filename}. Return the values, or save them to a file "
                "in the working folder."
            )


def _targets(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Subscript(target, _, ast.Store() | ast.Del()):
            return [target]
        case ast.Call(ast.Attribute(target, method)) if method in _WRITERS:
            return [target]
        case ast.Call(ast.Attribute(_, method), arguments, keywords) if method in _SAVERS:
            return [*arguments[:1], *(each.value for each in keywords if each.arg == "store")]
    return []
