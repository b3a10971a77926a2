"""`Node`, a value of a YAML or JSON file that knows its line, and `Tree`, which builds nodes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ...errors import InvalidSweep, suggest
from ..grid.grammar import typed_key
from .file_text import folded

T = TypeVar("T")
_MOST_VALUES, _DEEPEST = 150_000, 30


@dataclass
class Node:
    """A value with its line, so that an error can point to it, and as it was typed."""

    place: str  # such as "sweep.yaml, line 3"
    value: Any  # a scalar, a list of nodes, or a dict of them
    typed: str | None = None  # a scalar as it stands in the file
    quoted: bool = False
    size: int = 1  # the values in it, with every alias written out
    depth: int = 0
    key: Any = None  # in a mapping, its key with the type that it was written in

    def refuse(self, message: str, field: str = "code") -> InvalidSweep:
        return InvalidSweep(f"{self.place}: {message}", field)

    def reading(self, read: Callable[[], T], field: str = "grid") -> T:
        """Call `read`, and add this node's line to any error that it raises."""
        try:
            return read()
        except InvalidSweep as error:
            if ", line " in str(error):
                raise
            raise self.refuse(str(error), field) from None

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value

    def text(self, what: str) -> str:
        """Return a scalar as it was typed, so that the version 1.10 does not become 1.1."""
        if self.typed is None or not (self.typed or self.quoted):
            raise self.refuse(f"{what} needs text. Quote it if it has brackets or a colon.")
        return self.typed

    def items(self, what: str) -> list[Node]:
        if not isinstance(self.value, list):
            raise self.refuse(f"{what} needs a list, such as [a, b].")
        return self.value

    def pairs(self, what: str) -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise self.refuse(f"{what} needs `key: value` pairs, with a space after the colon.")
        return self.value

    def keys(self, what: str, known: Collection[str], nulls: bool = False) -> dict[str, Node]:
        """Match its keys to the `known` ones, in any letter case. `nulls` keeps empty values."""
        spellings = {_letters(name): name for name in known}
        found: dict[str, Node] = {}
        for key, node in self.pairs(what).items():
            name = spellings.get(_letters(key))
            if name is None:
                hint = suggest(folded(key), known) or f" It has: {', '.join(known)}."
                hint += " A parameter of the code goes under `grid`." * ("grid" in known)
                raise node.refuse(f"{what} has no key '{key}'.{hint}")
            if name in found:
                raise node.refuse(f"'{name}' is given twice. Keep one.")
            found[name] = node
        return {name: node for name, node in found.items() if nulls or node.value is not None}


def _letters(key: str) -> str:
    return folded(key).replace("_", "")


class Tree:
    """Builds nodes from what a parser finds, within limits of size and depth."""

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
            own[name] = replace(node, place=key.place, key=typed)
    return merged | own


def _one_or_many(node: Node) -> Iterator[Node]:
    yield from node.value if isinstance(node.value, list) else [node]
