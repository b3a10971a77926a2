"""Keeps the files that trials need in the scheduler, so that a worker can get them at any time."""

import itertools
import shutil
import tempfile
from collections.abc import Callable

from ..wire.protocol import RemoteError
from ..wire.scratch import Extent, Scratch

LIMIT = 2 << 30
_MOST_PACKS = 400  # each is an open file


class Pack:
    """Blobs end to end: all that a revision ships, or one checkpoint."""

    def __init__(self, sweep: str, sizes: dict[str, int]) -> None:
        self.sweep, self.size, self.scratch = sweep, sum(sizes.values()), Scratch()
        offsets = itertools.accumulate(sizes.values(), initial=0)
        self.blobs = {sha: Extent(self.scratch, next(offsets), size) for sha, size in sizes.items()}

    @property
    def is_whole(self) -> bool:
        return self.scratch.size == self.size


class Packs:
    """The packs by name: one that starts with the id of a sweep, or the hash of a checkpoint.

    They take at most `LIMIT`, and at most half of the disk, which results need too.
    """

    def __init__(self, is_needed: Callable[[str], bool], dropped: Callable[[str], None]) -> None:
        self._packs: dict[str, Pack] = {}
        self._is_needed, self._dropped = is_needed, dropped  # of a sweep, and of a pack

    def whole(self, name: str) -> Pack | None:
        pack = self._packs.get(name)
        return pack if pack is not None and pack.is_whole else None

    def offer(self, name: str, sweep: str, sizes: dict[str, int]) -> int | None:
        """Return how much of a pack is here, or None if there is no room for it."""
        try:
            if name not in self._packs and self._make_room(name, sweep, sum(sizes.values())):
                self._packs[name] = Pack(sweep, sizes)
        except OSError:
            return None
        return self._packs[name].scratch.size if name in self._packs else None

    def put(self, name: str, offset: int, data: bytes) -> None:
        """Add a piece. What is there already is skipped."""
        pack = self._packs.get(name)
        if pack is None or offset > pack.scratch.size:
            raise RemoteError("The relay does not have the start of that pack.")
        try:
            pack.scratch.append(data[pack.scratch.size - offset :])
        except OSError as error:
            self.drop(name)
            raise RemoteError(f"The scheduler cannot keep files: {error.strerror}.") from None

    def drop(self, name: str) -> None:
        if (pack := self._packs.pop(name, None)) and name.startswith(pack.sweep):
            self._dropped(name)  # the server does not remember checkpoints

    def _make_room(self, name: str, sweep: str, size: int) -> bool:
        unneeded = [each for each, pack in self._packs.items() if not self._is_needed(pack.sweep)]
        if name.startswith(sweep):  # the files of a revision take the place of those before it
            packs = self._packs.items()
            unneeded += [
                each for each, pack in packs if pack.sweep == sweep and each.startswith(sweep)
            ]
        while not self._fits(size) and unneeded:
            self.drop(unneeded.pop(0))
        return self._fits(size)

    def _fits(self, size: int) -> bool:
        promised = size + sum(pack.size for pack in self._packs.values())
        written = sum(pack.scratch.size for pack in self._packs.values())
        half = (shutil.disk_usage(tempfile.gettempdir()).free + written) // 2
        return promised <= min(LIMIT, half) and len(self._packs) < _MOST_PACKS
