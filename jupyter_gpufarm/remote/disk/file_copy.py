"""Makes a trial's own copy of the shipped files, and puts it back as it was after the trial.

A file counts as untouched while its inode and the time of its last change (`ctime`) are as they
were. No program can set that time, not even as root. A touched file is copied anew, and so is every
file where the file system does not keep that time well.
"""

import mmap
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..job import ABOVE, WORK

_WORK = os.path.relpath(WORK, ABOVE)
_SMALL = 1 << 16
_FEW_FILES, _FEW_BYTES = 32, 4 << 20  # so little is copied in a few milliseconds
_CLOCK_TICK = 0.01  # the longest for which Linux gives all changes the same time
_trusted: dict[int, bool] = {}  # by file system, whether its times show every change


class _State(NamedTuple):
    """What changes whenever a file does."""

    size: int
    modified: int
    changed: int
    inode: int
    mode: int
    links: int


def _state(of: os.stat_result) -> _State:
    return _State(of.st_size, of.st_mtime_ns, of.st_ctime_ns, of.st_ino, of.st_mode, of.st_nlink)


def _folder_state(path: str) -> tuple[int, ...]:
    found = os.lstat(path)
    return found.st_ino, found.st_mode, found.st_uid, found.st_gid


class FileCopy:
    """The folders around a working folder, under `root`. Each method blocks."""

    def __init__(self, root: Path, files: Mapping[str, Path | str]) -> None:
        self.root, self.files = root, files  # the sources, by their path from the working folder
        self.size = 0
        self._trusts_times = False
        # These three are by the path from `root`.
        self._sources = {os.path.normpath(f"{_WORK}/{name}"): at for name, at in files.items()}
        self._states: dict[str, _State] = {}
        self._folders: dict[str, tuple[int, ...]] = {}

    @property
    def is_worth_keeping(self) -> bool:
        return len(self.files) > _FEW_FILES or self.size > _FEW_BYTES

    def fill(self) -> None:
        """Copy the files that are not there."""
        root, lacking = str(self.root), [name for name in self._sources if name not in self._states]
        for folder in ("", _WORK, *map(os.path.dirname, lacking)):
            self._make_folder(folder)
        self._trusts_times = _shows_every_change(self.root)
        for name in lacking:
            _copy(self._sources[name], target := f"{root}/{name}")
            # Back-dated, so that a rewrite within the same tick of the clock still shows.
            os.utime(target, ns=(before := time.time_ns() - 2 * 10**9, before))
            self._states[name] = _state(os.lstat(target))
        self.size = sum(state.size for state in self._states.values())
        if lacking and self.is_worth_keeping:
            time.sleep(_CLOCK_TICK)

    def _make_folder(self, name: str) -> None:
        if name not in self._folders:
            if name:
                self._make_folder(os.path.dirname(name))
            os.makedirs(path := os.path.join(self.root, name), exist_ok=True)
            self._folders[name] = _folder_state(path)

    def is_as_shipped(self, name: str, status: os.stat_result) -> bool:
        """Whether a file, named from `root`, is a shipped one that the trial has not written."""
        was, now = self._states.get(name), _state(status)
        if was is None or (was.size, was.modified) != (now.size, now.modified):
            return False
        if was == now and self._trusts_times:
            return True
        # Perhaps only its mode has changed, or it was written and its time does not show that.
        return stat.S_ISREG(now.mode) and _are_equal(self._sources[name], self.root / name)

    def move(self, root: Path) -> None:
        os.rename(self.root, root)
        self.root = root

    def restore(self) -> None:
        """Undo all that a trial has done. Raise OSError if that cannot be done."""
        if _folder_state(str(self.root)) != self._folders[""]:
            raise NotADirectoryError(self.root)
        states, folders = self._states, self._folders
        self._states, self._folders = {}, {"": folders[""]}
        todo = [""]
        while todo:
            folder = todo.pop()
            for entry in list(os.scandir(os.path.join(self.root, folder))):
                name = f"{folder}/{entry.name}" if folder else entry.name
                if stat.S_ISDIR((status := entry.stat(follow_symlinks=False)).st_mode):
                    if name in folders and _folder_state(entry.path) == folders[name]:
                        self._folders[name] = folders[name]
                        todo.append(name)
                    else:
                        shutil.rmtree(entry.path)
                elif self._trusts_times and _state(status) == states.get(name):
                    self._states[name] = states[name]
                else:
                    os.unlink(entry.path)  # never written over: an output may be a link to it
        self.fill()

    def remove(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)


def _copy(source: Path | str, target: str) -> None:
    with open(source, "rb", buffering=0) as file:
        data = file.readall() if os.fstat(file.fileno()).st_size < _SMALL else None
    if data is None:
        shutil.copyfile(source, target)
    else:
        with open(target, "wb") as sink:
            sink.write(data)


def _are_equal(first: Path | str, second: Path) -> bool:
    try:
        with open(first, "rb") as one, open(second, "rb") as other:
            while (data := one.read(_SMALL)) == other.read(_SMALL):
                if not data:
                    return True
    except PermissionError:  # the trial has locked it, so it can be no output either
        return True
    return False


def _shows_every_change(folder: Path) -> bool:
    if (device := folder.stat().st_dev) not in _trusted:
        _trusted[device] = _dates_a_mapped_write(folder)
    return _trusted[device]


def _dates_a_mapped_write(folder: Path) -> bool:
    """Try whether a file system dates each write finely. tmpfs misses those to a memory map."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"a")
            before = os.fstat(file.fileno()).st_ctime_ns
            time.sleep(2 * _CLOCK_TICK)
            with mmap.mmap(file.fileno(), 1) as mapped:
                mapped[0] += 1
            after = os.fstat(file.fileno()).st_ctime_ns
    except OSError:
        return False
    return after != before and after % 10**9 != 0
