"""The append-only journal of a sweep: a file of JSON lines for each epoch that wrote to it.

A segment opens with a `seal` that says how many bytes of each earlier segment count. What a
crash cut short, or a replaced owner wrote late, lies beyond those and is never read.
"""

import json
import os
from pathlib import Path
from typing import Any, Literal, TypedDict

from ..core.records import Record
from ..errors import Conflict
from .durable_writes import replace_text

_as_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Seal(TypedDict):
    """The first line of a segment."""

    type: Literal["seal"]
    name: str  # of the sweep's folder
    lengths: dict[str, int]  # by earlier segment


class Journal:
    """Reads and appends the records of one sweep, for `SweepFolder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.written_as: str | None = None  # the name of the sweep, by the newest seal
        self._lengths: dict[str, int] = {}
        self._writing: tuple[int, Path] | None = None

    def read(self) -> list[Record]:
        segments = sorted(self._folder.glob("[0-9]*-*[0-9].jsonl"), key=_order)
        records: list[Record] = []
        lengths = None
        # Only the newest seal counts: a segment that it leaves out came from a replaced owner.
        for path in reversed(segments):
            if lengths is not None and path.name not in lengths:
                continue
            data = path.read_bytes()
            data = data[: data.rfind(b"\n") + 1] if lengths is None else data[: lengths[path.name]]
            if lengths is not None and len(data) < lengths[path.name]:
                raise Conflict(
                    f"{path} is cut short. Restore it from a backup, or delete the sweep."
                )
            seal, rest = _parse(path, data)
            if lengths is None:
                lengths, self.written_as = seal["lengths"], seal["name"]
            self._lengths[path.name] = len(data)
            records[:0] = rest
        return records

    def append(self, records: list[Record], epoch: int) -> None:
        """Put `records` on the disk. `read` must have come first."""
        if self._writing is None or self._writing[0] != epoch:
            self._writing = epoch, self._begin(epoch)
        path = self._writing[1]
        data = "".join(map(_line, records)).encode()
        with open(path, "r+b") as file:
            # After a failed write, such as to a full disk, the next one starts at the same place.
            file.seek(self._lengths[path.name])
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        self._lengths[path.name] += len(data)

    def _begin(self, epoch: int) -> Path:
        # Number it after the segments that were read: a replaced owner read no more than we did.
        # Epochs alone would not do, since a copied sweep brings those of another home.
        number = max((_order(Path(name))[0] for name in self._lengths), default=0) + 1
        path = self._folder / f"{number:04d}-{epoch}.jsonl"
        seal = _line({"type": "seal", "name": self._folder.parent.name, "lengths": self._lengths})
        self._folder.mkdir(exist_ok=True)
        replace_text(path, seal)
        self._lengths[path.name] = len(seal)
        return path


def _order(segment: Path) -> list[int]:
    return [int(part) for part in segment.stem.split("-")]


def _line(record: Record | Seal) -> str:
    return _as_json(record) + "\n"


def _parse(path: Path, data: bytes) -> tuple[Seal, list[Record]]:
    records: list[Any] = []
    for number, line in enumerate(data.splitlines() or [b""], 1):
        try:
            records.append(json.loads(line))
        except ValueError:
            raise Conflict(
                f"Line {number} of {path} is damaged, so the sweep cannot be read whole. "
                "Restore the file from a backup, or delete the sweep."
            ) from None
    return records[0], records[1:]
