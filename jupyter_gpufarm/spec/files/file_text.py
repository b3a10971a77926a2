"""The text of a file, however an editor or a spreadsheet has encoded it."""

from __future__ import annotations

import codecs
import os
from pathlib import Path

from ...errors import InvalidSweep, suggest
from ..code import Note

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_text(path: Path, largest: int, field: str) -> tuple[str, list[Note]]:
    """The text with plain line ends, and a warning if its encoding had to be assumed."""
    data = _read(path, largest, field)
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    notes = []
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
        warning = f"{path.name} is not UTF-8, and is read as Windows-1252. Check its accents."
        notes.append(Note(level="warning", text=warning))
    if "\0" in text or data.startswith(b"PK\3\4"):
        raise InvalidSweep(f"{path.name} is not plain text. Save it as UTF-8 text or CSV.", field)
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a"), notes


def folded(name: str) -> str:
    """What `Max GPUs`, `max-gpus` and `max_gpus` have in common."""
    return "_".join(name.lower().replace("-", " ").split())


def _read(path: Path, largest: int, field: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except FileNotFoundError:
        near = suggest(path.name, os.listdir(path.parent) if path.parent.is_dir() else [])
        raise InvalidSweep(f"There is no file {path}.{near}", field) from None
    except OSError as error:
        raise InvalidSweep(f"{path} cannot be read: {error.strerror}.", field) from None
    if len(data) > largest:
        raise InvalidSweep(
            f"{path.name} is over {largest // 1000:,} kB, too large for a file of its kind."
            + " Put long lists of configurations in a CSV table." * (field != "grid"),
            field,
        )
    return data
