"""Finds where each value of a YAML file stands, so that only that text is replaced.

Loading and writing the file again would not do: loaders disagree about `1e-3` and `on`, and only
the user's own knows its tags.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events

from ....errors import InvalidSweep
from ....remote.programs.passing.config_files import value_text

Piece = str | dict[str, str]  # text or a slot: see `remote.programs.passing.config_files`
Edit = tuple[int, int, Piece]  # what replaces the text between two positions
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


@dataclass
class _Node:
    """A value of the document, with its span in the text."""

    event: Any
    start: int
    end: int
    data: Any = None
    children: dict[str | int, _Node] = field(default_factory=dict)
    key: _Node | None = None  # if it is a value in a mapping
    inherited: bool = False  # whether it is an alias


class YamlText:
    """One YAML document, for `ConfigFile`."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._anchors: dict[str, _Node] = {}
        stream = list(YAML(typ="safe", pure=True).parse(text))
        starts = [at for at, each in enumerate(stream) if type(each) is events.DocumentStartEvent]
        if not all(_is_empty(stream[at + 1]) for at in starts[1:]):
            raise ValueError("it has several documents. Keep one in each file.")
        rest = iter(stream[2:])
        self._root = self._read(next(rest), rest) if stream[2:] else _Node(None, 0, 0)
        self.data = self._root.data

    def _read(self, event: Any, rest: Iterator[Any]) -> _Node:
        node = _Node(event, event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise ValueError(f"*{event.anchor} in line {event.start_mark.line + 1} is unknown.")
            node.data, node.inherited = self._anchors[event.anchor].data, True
            return node
        if isinstance(event, events.ScalarEvent):
            node.data = event.value if event.style else _plain(event.value)
            node.end = node.start + len(self._text[node.start : node.end].rstrip())
        else:
            items = []
            while not isinstance(inner := next(rest), events.CollectionEndEvent):
                items.append(self._read(inner, rest))
            node.end = inner.end_mark.index if event.flow_style else items[-1].end
            if isinstance(event, events.MappingStartEvent):
                self._read_mapping(node, items)
            else:
                node.children, node.data = dict(enumerate(items)), [each.data for each in items]
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _read_mapping(self, node: _Node, items: list[_Node]) -> None:
        for key, value in zip(items[::2], items[1::2], strict=True):
            if _is_empty(value.event):  # its position is that of whatever follows
                colon = re.compile(r"\s*:?").match(self._text, key.end)
                value.start = value.end = colon.end() if colon else key.end
            value.key = key
            node.children[str(getattr(key.event, "value", key.data))] = value
        node.end = node.end if node.event.flow_style else items[-1].end
        node.data = {key: child.data for key, child in node.children.items()}
        merged = node.data.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            for name, item in base.items() if isinstance(base, dict) else ():
                node.data.setdefault(name, item)

    def template(self, slots: list[tuple[Sequence[str | int], str]]) -> list[Piece]:
        """Return the text with a slot for each parameter, at the keys that lead to its value."""
        edits: list[Edit] = []
        for keys, param in slots:
            edits += [each for each in self._edits(keys, param) if each not in edits]
        pieces: list[Piece] = []
        position = 0
        for start, end, piece in sorted(edits, key=lambda each: (each[0], each[2] == "}")):
            pieces += [self._text[position:start], piece]
            position = end
        return [*pieces, self._text[position:]]

    def _edits(self, keys: Sequence[str | int], param: str) -> list[Edit]:
        node, rest = self._root, list(keys)
        while rest and rest[0] in node.children:
            node = node.children[rest.pop(0)]
        if not rest:
            return [self._replacement(node, param)]
        # The key comes from an anchor. It is set here alone, not for all that share the anchor.
        if rest[1:] or not isinstance(node.data, dict):
            raise InvalidSweep(
                f"In {self._name}, '{param}' lies inside a value that comes from an anchor. Write "
                "that value out there, or sweep the key under the anchor itself.",
                f"grid.{param}",
            )
        entry = f"{value_text(rest[0], 'yaml')}: "
        if node.inherited:
            slot = _slot(param, f" , {entry}")
            return [
                (node.start, node.start, "{<<: "),
                (node.end, node.end, slot),
                (node.end, node.end, "}"),
            ]
        merge = node.children["<<"].key or node
        gap = ", " if node.event.flow_style else "\n" + " " * merge.event.start_mark.column
        return [(merge.start, merge.start, _slot(param, entry, gap))]

    def _replacement(self, node: _Node, param: str) -> Edit:
        start = node.key.end if node.key else node.start
        before = "" if not node.key else " : " if node.key.inherited else ": "
        if not node.inherited:
            before += f"&{node.event.anchor} " if node.event.anchor else ""
            before += _kept_tag(self._text[node.start : node.end], node)
        return start, node.end, _slot(param, before, absent=self._text[start : node.end])


def _kept_tag(text: str, node: _Node) -> str:
    """Keep a tag such as `!degrees`, but none that gives a plain type or resolves a reference."""
    tag = re.match(r"(?:&\S+\s+)?(!\S+)", text) if node.event.tag else None
    is_plain = tag and re.fullmatch(r"!!(int|float|str|bool|null|seq|map)", tag[1])
    is_reference = isinstance(node.data, str) and re.search(r"[<$]|\.ya?ml$", node.data)
    return f"{tag[1]} " if tag and not is_plain and not is_reference else ""


def _slot(param: str, before: str, after: str = "", absent: str = "") -> Piece:
    return {"param": param, "before": before, "after": after, "absent": absent}


def _is_empty(event: Any) -> bool:
    is_blank = isinstance(event, events.ScalarEvent) and not event.value and not event.style
    return is_blank and not event.anchor and not event.tag


def _plain(text: str) -> Any:
    """Read an unquoted value well enough to show it in a form, and to tell whether it is a seed."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return _WORDS.get(text.lower(), text)
