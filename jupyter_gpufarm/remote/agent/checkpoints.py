"""Packs a trial's `checkpoint_dir` at a moment when it is whole.

The trial does not say when that is. So it is taken only while no process has a file in it open
for writing and it has been quiet for a moment, and it is thrown away if it changed meanwhile.
"""

import contextlib
import json
import os
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

from ..job import AttemptFolder
from .workspace import Mark, marks

_QUIET = 0.1
_QUIET_IF_PARTIAL = 2.0  # fewer files have changed than last time: more may be about to
_OVERDUE = 20.0  # a folder that is never quiet is taken between two writes
_STUCK = 300.0


class Checkpoints:
    """Watches the checkpoint folder of one attempt."""

    def __init__(self, folder: AttemptFolder) -> None:
        self.held_open: str | None = None  # a file that has long kept it from being saved
        self._folder = folder
        self._saved: dict[str, Mark] = {}
        self._whole: dict[str, Mark] = {}  # as it was when last seen with no writer
        self._usual = 0  # how many files changed for the last save
        self._seen: dict[str, Mark] = {}
        self._seen_at = 0.0
        self._unsaved_since: float | None = None

    def restore(self, archive: Path) -> None:
        with tarfile.open(archive) as packed:
            # We packed it ourselves, but the filter costs nothing where this Python has it.
            packed.extraction_filter = getattr(tarfile, "tar_filter", None)
            packed.extractall(self._folder.checkpoint)
        self._saved = marks(self._folder.checkpoint)

    def is_unused(self) -> bool:
        """Whether the folder is empty, and was at the last look. It never takes long."""
        with contextlib.suppress(OSError), os.scandir(self._folder.checkpoint) as entries:
            return not self._seen and next(entries, None) is None
        return False

    def is_ready(self, pids: Callable[[], list[int]], hurry: bool = False) -> bool:
        """Whether there is a new, whole checkpoint while the trial runs."""
        now, current = time.monotonic(), marks(self._folder.checkpoint)
        if current != self._seen:
            self._seen, self._seen_at = current, now
        if not current or current == self._saved:
            self._unsaved_since = None
            return False
        self._unsaved_since = self._unsaved_since or now
        if writing := self._open_for_writing(pids()):
            self.held_open = writing if now - self._unsaved_since > _STUCK else None
            return False
        partial = self._changes(current) < self._usual
        if hurry and partial:
            return False
        quiet = now - self._seen_at >= (_QUIET_IF_PARTIAL if partial else _QUIET)
        if quiet or hurry or now - self._unsaved_since > _OVERDUE:
            self._whole = current
        return self._whole == current

    def is_ready_at_end(self, orderly: bool) -> bool:
        """Whether the ended trial left a new, whole checkpoint. A kill may cut a write short."""
        current = marks(self._folder.checkpoint)
        # An exception, too, can cut a write short, and that leaves a file smaller than it was.
        shrunk = any(
            current[name][0] < size * 0.9
            for name, (size, _) in self._saved.items()
            if name in current
        )
        if orderly and not shrunk and self._changes(current) >= self._usual:
            self._whole = current
        return bool(current) and current != self._saved and current == self._whole

    def pack(self, archive: Path) -> bool:
        """Pack what was found ready. Return False if it changed meanwhile."""
        whole = self._whole  # `is_ready` may replace it while this thread packs
        try:
            with tarfile.open(archive, "w") as packed:
                packed.add(self._folder.checkpoint, ".")
        except OSError:
            if marks(self._folder.checkpoint) == whole:
                raise
        if marks(self._folder.checkpoint) != whole:
            return False
        self._usual = self._changes(whole)
        self._saved, self._unsaved_since = whole, None
        return True

    def next_step(self, first_step: int) -> int:
        """The step after the last report that belongs to the packed checkpoint."""
        # A report right after the save is about the same state.
        written = max(changed for _, changed in self._saved.values()) / 1e9 + 0.05
        with contextlib.suppress(OSError), open(self._folder.reports, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - (1 << 20)))
            for line in reversed(file.readlines()):
                with contextlib.suppress(ValueError, TypeError):
                    step, at, _ = json.loads(line)
                    if at <= written:
                        return int(step) + 1
        return first_step

    def _changes(self, current: dict[str, Mark]) -> int:
        return sum(self._saved.get(name) != mark for name, mark in current.items())

    def _open_for_writing(self, pids: list[int]) -> str | None:
        inside = f"{self._folder.checkpoint.resolve()}/"
        for pid in pids:
            for link in _descriptors(pid):
                with contextlib.suppress(OSError):
                    target = os.readlink(link)
                    if target.startswith(inside) and _overwrites(link):
                        return target.removeprefix(inside)
        return None


def _descriptors(pid: int) -> list[str]:
    try:
        return [f"/proc/{pid}/fd/{name}" for name in os.listdir(f"/proc/{pid}/fd")]
    except OSError:
        return []


def _overwrites(link: str) -> bool:
    """Whether it is open for writing. A log that is only appended to does not count."""
    fields = Path(link.replace("/fd/", "/fdinfo/")).read_text().split()
    flags = int(fields[fields.index("flags:") + 1], 8)
    return bool(flags & (os.O_WRONLY | os.O_RDWR)) and not flags & os.O_APPEND
