"""The text of a file, however an editor or a spreadsheet has encoded it."""

from __future__ import annotations

import os
from pathlib import Path

from ...errors import InvalidSweep, suggest
from ..code import Note


def read_text(path: Path, largest: int, field: str) -> tuple[str, list[Note]]:
    """Return the text with plain line ends, and a warning if its encoding had to be assumed."""
    from bs4.dammit import EncodingDetector  # slow to import, and most launches read no such file

    # Trust only a byte-order mark. A guess from the content misreads short files.
    data, encoding = EncodingDetector.strip_byte_order_mark(_read(path, largest, field))
    try:
        text, notes = data.decode(encoding or "utf-8"), []
    except UnicodeDecodeError:
        warning = f"{path.name} is not UTF-8, and is read as Windows-1252. Check its accents."
        text, notes = data.decode("cp1252", "replace"), [Note(level="warning", text=warning)]
    if "\0" in text or data.startswith(b"PK\3\4"):
        raise InvalidSweep(f"{path.name} is not plain text. Save it as UTF-8 text or CSV.", field)
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a"), notes


def folded(name: str) -> str:
    """Spell `Max GPUs` and `max-gpus` as `max_gpus`."""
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
