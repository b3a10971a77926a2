"""A value in a YAML or JSON file, which knows its line and how it was typed."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from ...errors import InvalidSweep, suggest
from .file_text import folded

T = TypeVar("T")


@dataclass
class Node:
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
        """What `read` gives. Its refusal gets this node's line."""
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
        """A scalar as it was typed, so that the version 1.10 does not become 1.1."""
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
        """Its pairs under the `known` keys, in any letter case; with `nulls`, empty ones too."""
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
