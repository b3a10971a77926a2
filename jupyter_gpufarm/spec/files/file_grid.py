"""The grid of a sweep file."""

import functools
from collections.abc import Iterator
from typing import Any

from ...errors import InvalidSweep
from ..grid.configurations import axis_key
from ..grid.grammar import CALL, check_commas, parse_scalar, parse_values, split_outside
from ..grid.ranges import check_length, collect_axes
from .node import Node

_WANDB = ({"value"}, {"values"}, {"distribution"}, {"min", "max"})
_CURLY = "\u2018\u2019\u201c\u201d\u201e"


def read_axes(grid: Node, places: dict[str, str]) -> dict[Any, Any] | list[dict[str, Any]]:
    """A grid as `launch` takes it. `places` gets the line of each parameter."""
    if isinstance(grid.value, list):
        rows = [dict(_leaves(row, "", places)) for row in grid.value]
        return [{name: value_of(node) for name, node in row.items()} for row in rows]
    leaves = _leaves(grid, "", places)
    return grid.reading(lambda: collect_axes((axis_key(k), _axis(k, node)) for k, node in leaves))


def values_of(node: Node) -> list[Any]:
    """The values of a list, or of a scalar. Either may hold ranges."""
    items = node.value if isinstance(node.value, list) else [node]
    _check_cuts(node)
    found: list[Any] = []
    for item in items:
        # JSON quotes all text, so there a range can only be told by standing alone.
        is_range = CALL.fullmatch(item.typed or "") and (item is node or not item.quoted)
        found += _parsed(item) if is_range else [value_of(item)]
        node.reading(functools.partial(check_length, len(found)))
    return found


def value_of(node: Node) -> Any:
    if isinstance(node.value, dict):
        found = {item.key: value_of(item) for item in node.value.values()}
        if len(found) < len(node.value):
            raise node.refuse("Two keys are equal, as 1 and 1.0 are. Keep one.", "grid")
        return found
    if isinstance(node.value, list):
        _check_cuts(node)
        return [value_of(item) for item in node.value]
    if node.quoted or node.typed is None:
        return node.value
    if not node.typed:
        raise node.refuse("A value is missing. Give one, or write null for nothing.", "grid")
    if node.typed[0] in _CURLY:
        raise node.refuse(f"{node.typed} has curly quotes. Use straight ones.", "grid")
    if node.typed.count("(") != node.typed.count(")"):
        raise node.refuse(
            f"{node.typed} lacks a bracket. Inside [] and {{}}, YAML cuts at every comma: put it "
            "on a line of its own, or in quotes.",
            "grid",
        )
    node.reading(lambda: parse_scalar(node.typed or ""))
    if _has_commas(node.typed):
        raise node.refuse(
            f"{node.typed} has commas. Write several values as a list in [], a decimal with a "
            "point, and text in quotes.",
            "grid",
        )
    return _parsed(node)[0] if node.typed[0] + node.typed[-1] == "()" else node.value


def _axis(name: str, node: Node) -> list[Any]:
    if "," in name and not node.quoted and node.typed:
        return _parsed(node)
    return values_of(node)


def _leaves(node: Node, prefix: str, places: dict[str, str]) -> Iterator[tuple[str, Node]]:
    """Nested mappings as dotted names."""
    leaves: dict[str, Node] = {}
    for key, child in node.pairs("A grid").items():
        name = ",".join(prefix + part.strip() for part in key.strip("()").split(","))
        if isinstance(child.value, dict) and any(keys <= child.value.keys() for keys in _WANDB):
            raise child.refuse(
                f"'{name}' is written as in a W&B file. Here it is a list: `{key}: [1, 2]`. "
                f"For a nested parameter, write `{key}.{next(iter(child.value))}`.",
                f"grid.{name}",
            )
        nested = isinstance(child.value, dict) and child.value and not _is_one_dict(child)
        for leaf, found in _leaves(child, f"{name}.", places) if nested else [(name, child)]:
            if leaf in leaves:
                raise found.refuse(f"'{leaf}' is in the grid twice. Keep one.", f"grid.{leaf}")
            leaves[leaf] = found
            for part in leaf.split(","):
                places.setdefault(f"grid.{part}", found.place)
    yield from leaves.items()


def _is_one_dict(node: Node) -> bool:
    """Whether a mapping is a value such as {0: 1, 1: 5}. As dotted names its keys would be text."""
    items = node.value.values()
    has_axes = any(isinstance(i.value, list) or CALL.fullmatch(i.typed or "") for i in items)
    return not has_axes and not all(isinstance(item.key, str) for item in items)


def _has_commas(text: str) -> bool:
    try:
        return "\\," in text or len(list(split_outside(text, ","))) > 1
    except InvalidSweep:  # text with a lone quote or bracket
        return "," in text


def _check_cuts(node: Node) -> None:
    if isinstance(node.value, list):
        typed = ["" if item.quoted else item.typed or "" for item in node.value]
        node.reading(lambda: check_commas(typed))


def _parsed(node: Node) -> list[Any]:
    return node.reading(lambda: parse_values(node.typed or ""))
