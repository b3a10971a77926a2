"""Describes the local data that captured objects read, for `LocalPaths` and `Shipment`."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field


@dataclass
class Source:
    """A local file, store or glob that a captured object reads."""

    path: str  # absolute
    part: str = ""  # the only subfolder of it that the object reads
    writable: bool = False  # the object would let the code write to it
    written: bool = False  # the code is meant to write to it
    linked: list[str] = field(default_factory=list)  # other files that it refers to
    movable: bool = True  # false if it refers to other files by their absolute paths

    @property
    def name(self) -> str:
        return os.path.join(self.path, self.part) if self.part else self.path

    def matches(self) -> list[str]:
        """Give the files and folders that its name stands for."""
        if os.path.exists(self.name):
            return [self.name]
        return sorted(glob.glob(self.name, recursive=True))

    def files(self) -> Iterator[tuple[str, os.stat_result]]:
        """List its files in a fixed order, with a folder's own files before its subfolders."""
        for top in (*self.matches(), *self.linked):
            for path in _below(top) if os.path.isdir(top) else [top]:
                with suppress(FileNotFoundError):  # a broken link
                    yield path, os.stat(path)


def _below(top: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top, followlinks=True):
        subfolders.sort()
        yield from (os.path.join(folder, name) for name in sorted(names))
