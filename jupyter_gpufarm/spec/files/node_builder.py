"""Building nodes from what a parser finds, within bounds of size and depth."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

from ...errors import InvalidSweep
from ..grid.grammar import typed_key
from .node import Node

_MOST_VALUES, _DEEPEST = 150_000, 30


class Tree:
    def __init__(self, name: str) -> None:
        self.name, self.line = name, 1
        self.anchors: dict[str | None, Node] = {}
        self._documents: list[Node] = []
        self._open: list[tuple[Node, list[Node], str | None]] = []

    @property
    def place(self) -> str:
        return f"{self.name}, line {self.line}"

    def open(self, empty: Any, anchor: str | None = None) -> None:
        node = Node(self.place, empty)
        if len(self._open) >= _DEEPEST:
            raise node.refuse(f"Values may nest {_DEEPEST} deep at most.")
        self._open.append((node, [], anchor))

    def close(self) -> None:
        node, children, anchor = self._open.pop()
        node.size += sum(child.size for child in children)
        node.depth = 1 + max((child.depth for child in children), default=0)
        if node.size > _MOST_VALUES or node.depth > _DEEPEST:
            raise node.refuse(
                f"With its aliases written out, this has over {_MOST_VALUES:,} values or nests "
                f"over {_DEEPEST} deep."
            )
        node.value = children if isinstance(node.value, list) else _mapping(children)
        self.add(node, anchor)

    def add(self, node: Node, anchor: str | None = None) -> None:
        if node.typed:
            node.size = 1 + len(node.typed) // 20  # a long text weighs as many values
        self.anchors[anchor] = node
        (self._open[-1][1] if self._open else self._documents).append(node)

    def only(self) -> Node:
        documents = [node for node in self._documents if node.value is not None]
        if not documents:
            raise InvalidSweep(f"{self.name} is empty.", "code")
        if documents[1:]:
            raise documents[1].refuse("A second document starts here. A file holds one sweep.")
        return documents[0]


def _mapping(children: list[Node]) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, node in zip(children[::2], children[1::2], strict=True):
        name = ",".join(part.text("A key") for part in _one_or_many(key))
        if name == "<<" and not key.quoted:
            for source in _one_or_many(node):
                merged = {**source.pairs("<<"), **merged}
        elif name in own:
            named = "A key" if node.typed == "" else f"'{name}'"  # braces may be a password's
            raise key.refuse(f"{named} is given twice. Keep one.")
        else:
            typed = name if key.typed is None else typed_key(name, key.value)
            own[name] = dataclasses.replace(node, place=key.place, key=typed)
    return merged | own


def _one_or_many(node: Node) -> Iterator[Node]:
    yield from node.value if isinstance(node.value, list) else [node]
