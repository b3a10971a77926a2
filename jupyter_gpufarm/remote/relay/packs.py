"""Keeps the files that trials need in the scheduler, so that a worker can get them at any time."""

import contextlib
import itertools
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable

from ..wire.protocol import RemoteError
from ..wire.scratch import Extent, Scratch

LIMIT = 2 << 30
_MOST_PACKS = 400  # each is an open file


class Pack:
    """Blobs end to end: all that a revision ships, or one checkpoint.

    It leaves out the `shared` ones, which stay in the files of other packs.
    """

    def __init__(self, sweep: str, sizes: dict[str, int], shared: dict[str, Extent]) -> None:
        own = {sha256: size for sha256, size in sizes.items() if sha256 not in shared}
        self.sweep, self.size, self.scratch = sweep, sum(own.values()), Scratch()
        self.shared = list(shared)
        self.borrowed = {extent.scratch for extent in shared.values()}
        offsets = itertools.accumulate(own.values(), initial=0)
        self.blobs = {sha: Extent(self.scratch, next(offsets), size) for sha, size in own.items()}
        self.blobs |= shared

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

    def offer(self, name: str, sweep: str, sizes: dict[str, int]) -> Pack | None:
        """Return the pack as far as it is here, or None if there is no room for it."""
        if name not in self._packs:
            with contextlib.suppress(OSError):
                pack = Pack(sweep, sizes, self._known(sizes) if name.startswith(sweep) else {})
                if pack.shared and not self._make_room(name, pack):
                    pack = Pack(sweep, sizes, {})  # so that the files of the others can go
                if self._make_room(name, pack):
                    self._packs[name] = pack
        return self._packs.get(name)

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

    def _known(self, blobs: Iterable[str]) -> dict[str, Extent]:
        """Find the blobs that are here already, in files that mostly consist of them."""
        found: dict[str, Extent] = {}
        for pack in self._packs.values():
            if pack.is_whole:
                found |= {sha256: pack.blobs[sha256] for sha256 in pack.blobs.keys() & blobs}
        used = Counter[Scratch]()
        for extent in found.values():
            used[extent.scratch] += extent.size
        return {sha: at for sha, at in found.items() if 2 * used[at.scratch] > at.scratch.size}

    def _make_room(self, name: str, new: Pack) -> bool:
        sweep = new.sweep
        unneeded = [each for each, pack in self._packs.items() if not self._is_needed(pack.sweep)]
        if name.startswith(sweep):  # the files of a revision take the place of those before it
            packs = self._packs.items()
            unneeded += [
                each for each, pack in packs if pack.sweep == sweep and each.startswith(sweep)
            ]
        while not self._fits(new) and unneeded:
            self.drop(unneeded.pop(0))
        return self._fits(new)

    def _fits(self, new: Pack) -> bool:
        packs = [*self._packs.values(), new]
        files = {scratch for pack in packs for scratch in (pack.scratch, *pack.borrowed)}
        written = sum(scratch.size for scratch in files)
        promised = written + sum(pack.size - pack.scratch.size for pack in packs)
        half = (shutil.disk_usage(tempfile.gettempdir()).free + written) // 2
        return promised <= min(LIMIT, half) and len(files) <= _MOST_PACKS
