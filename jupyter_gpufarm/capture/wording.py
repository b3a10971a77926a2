"""Words the notes of a snapshot: lists of names, sizes and levels."""

from collections.abc import Iterable

from ..spec.code import Note


def listed(names: Iterable[str], most: int = 8) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - most} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + more


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def info(text: str) -> Note:
    return Note(level="info", text=text)


def warning(text: str) -> Note:
    return Note(level="warning", text=text)
