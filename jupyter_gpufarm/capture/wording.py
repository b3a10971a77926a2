"""Words the notes of a snapshot: lists of names, sizes and levels."""

from collections.abc import Iterable

from ..spec.byte_sizes import size_text as size_text
from ..spec.code import Note


def listed(names: Iterable[str], most: int = 8) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - most} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + more


def info(text: str) -> Note:
    return Note(level="info", text=text)


def warning(text: str) -> Note:
    return Note(level="warning", text=text)
