"""The text of a file, however an editor or a spreadsheet has encoded it."""

import os
from pathlib import Path

from ...errors import InvalidSweep, suggest
from ..code import Note


def read_text(path: Path, largest: int, field: str) -> tuple[str, list[Note]]:
    """Return the text with plain line ends, and a warning if its encoding had to be assumed."""
    from bs4 import UnicodeDammit  # slow to import, and most launches read no such file

    data = _read(path, largest, field) or b"\n"  # it logs a complaint about empty input
    # A byte-order mark goes first. Latin-1 takes any byte, so nothing is guessed from the content.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text, encoding = decoded.unicode_markup or "", (decoded.original_encoding or "utf-8").title()
    warning = f"{path.name} is not UTF-8, and is read as {encoding}. Check its accents."
    notes = [] if encoding.startswith("Utf") else [Note(level="warning", text=warning)]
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
