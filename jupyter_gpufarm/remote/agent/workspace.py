"""Fills the scratch folder of an attempt, and finds the outputs that the trial left in it."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..job import AttemptFolder

Mark = tuple[int, int]  # size and time of change
_PARENT = "from-parent-folder"


def walk(root: Path, without: Path | None = None) -> Iterator[tuple[str, os.stat_result]]:
    """Yield everything under `root` but folders, by relative name. Links are not followed."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [
            name for name in subfolders if name != "__pycache__" and Path(folder, name) != without
        ]
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        for name in names + links:
            path = os.path.join(folder, name)
            try:
                yield os.path.relpath(path, root), os.lstat(path)
            except FileNotFoundError:
                continue


def marks(root: Path) -> dict[str, Mark]:
    return {name: (status.st_size, status.st_mtime_ns) for name, status in walk(root)}


class Workspace:
    """An attempt's folder. A shipped file counts as an output only if the trial changed it."""

    def __init__(self, folder: AttemptFolder) -> None:
        self.folder = folder
        self._shipped: dict[str, Mark] = {}
        self._made: list[tuple[int, ...]] = []

    def make(self) -> None:
        if not self._made:
            for path in self._subfolders():
                path.mkdir(parents=True)
            self._made = self._identities()

    def fill(self, files: Mapping[str, Path]) -> None:
        self.make()
        for name, source in files.items():
            target = self.folder.work / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            # Back-dated, so that a rewrite within the same tick of the clock still shows.
            os.utime(target, ns=(before := target.stat().st_mtime_ns - 10**9, before))
        self._shipped = {
            str(self.folder.above / name): mark for name, mark in marks(self.folder.above).items()
        }

    def outputs(self) -> tuple[dict[str, Path], list[str]]:
        """Return the output files by name, and the names of what cannot be one."""
        found: dict[str, Path] = {}
        skipped = []
        for root in (self.folder.outputs, self.folder.work, self.folder.above):
            taken = {str(parent) for name in found for parent in Path(name).parents}
            for name, path, status in self._new_files(root):
                if not self.can_keep(name, path):
                    skipped += [name] * (not self._is_harmless(path, status))
                    continue
                lineage = {name, *map(str, Path(name).parents)}
                clash = root != self.folder.outputs and (
                    name in taken or not lineage.isdisjoint(found)
                )
                found[f"from-working-folder/{name}" if clash else name] = path
        return found, skipped

    def _new_files(self, root: Path) -> Iterator[tuple[str, Path, os.stat_result]]:
        """Yield new files with their names as outputs: `../m.pt` is `from-parent-folder/m.pt`."""
        work = self.folder.work
        for name, status in walk(root, without=work):
            path = root / name
            if self._shipped.get(str(path)) == (status.st_size, status.st_mtime_ns):
                continue
            if root == self.folder.above:
                parts = Path(os.path.relpath(path, work)).parts
                name = "/".join(_PARENT if part == ".." else part for part in parts)
            yield name, path, status

    def _is_harmless(self, path: Path, status: os.stat_result) -> bool:
        """Whether to skip it without a warning: a socket, or a link to a kept or cached file."""
        if not stat.S_ISLNK(status.st_mode):
            return stat.S_ISSOCK(status.st_mode)
        target = path.resolve()
        return target.is_relative_to(self.folder.root.resolve()) or ".cache" in target.parts

    def can_keep(self, name: str, path: Path) -> bool:
        root = self.folder.root.resolve()
        return path.is_file() and _is_text(name) and path.resolve().is_relative_to(root)

    def is_as_new(self) -> bool:
        """Whether the trial left no trace in it but an empty log, so that the next can have it."""
        try:
            log = os.lstat(self.folder.log)
            return (
                (log.st_size, log.st_nlink, log.st_mode) == (0, 1, stat.S_IFREG | 0o600)
                and len(os.listdir(self.folder.root)) == len(self._subfolders()) + 1
                and self._identities() == self._made
                and not any(map(os.listdir, self._subfolders()))
                and all(
                    len(os.listdir(path)) == 1
                    for path in (self.folder.work.parent, self.folder.above)
                )
            )
        except OSError:
            return False

    def renew(self, folder: AttemptFolder) -> bool:
        """Rename it for the next trial, out of reach of late writes. Return False if one came."""
        try:
            os.rename(self.folder.root, folder.root)
        except OSError:
            return False
        self.folder = folder
        return self.is_as_new()

    def remove(self) -> None:
        shutil.rmtree(self.folder.root, ignore_errors=True)

    def _subfolders(self) -> tuple[Path, ...]:
        return self.folder.work, self.folder.outputs, self.folder.checkpoint

    def _identities(self) -> list[tuple[int, ...]]:
        found = map(os.lstat, (*self._subfolders(), self.folder.work.parent, self.folder.above))
        root = os.lstat(self.folder.root)  # its time changes when the log is made
        return [(root.st_mode,), *((each.st_ino, each.st_mode, each.st_ctime_ns) for each in found)]


def _is_text(name: str) -> bool:
    return name == name.encode(errors="replace").decode()
