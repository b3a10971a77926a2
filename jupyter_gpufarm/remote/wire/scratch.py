"""Keeps bytes on the local disk, in a file that goes away however the process ends."""

import os
import tempfile
import weakref
from typing import NamedTuple


class Scratch:
    """A file with no name. It is closed, and its room freed, when nothing refers to it."""

    def __init__(self) -> None:
        self.size = 0
        self.descriptor, path = tempfile.mkstemp(prefix="gpufarm-")
        weakref.finalize(self, os.close, self.descriptor)
        os.unlink(path)

    def append(self, data: bytes) -> "Extent":
        """Add all of `data`, or raise OSError and add none."""
        written = 0
        while written < len(data):
            written += os.pwrite(self.descriptor, memoryview(data)[written:], self.size + written)
        self.size += written
        return Extent(self, self.size - written, written)


class Extent(NamedTuple):
    """A part of a `Scratch`."""

    scratch: Scratch
    offset: int
    size: int

    def part(self, offset: int, most: int) -> "Extent":
        return Extent(self.scratch, self.offset + offset, min(most, self.size - offset))

    def read(self, offset: int, most: int) -> bytes:
        part = self.part(offset, most)
        return os.pread(self.scratch.descriptor, part.size, part.offset)
