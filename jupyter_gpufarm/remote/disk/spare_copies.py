"""Keeps copies of a sweep's files ready, so that a trial starts without waiting for one."""

import asyncio
import itertools
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from .file_copy import FileCopy

_ROOM = 4  # a further copy is made only while so many times its size is free
_Spare = asyncio.Task[FileCopy | None]  # None if it could not be made ready


class SpareCopies:
    """The copies that no trial has, by sweep and pack. One trial at a time has each."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, itertools.count()
        self._spares: dict[tuple[str, str], list[_Spare]] = {}

    async def take(self, sweep: str, pack: str) -> FileCopy | None:
        """Hand over a copy as it was shipped. Wait for one that is being made ready."""
        while spares := self._spares.get((sweep, pack)):
            if (ready := next((spare for spare in spares if spare.done()), None)) is None:
                await asyncio.wait(spares, return_when=asyncio.FIRST_COMPLETED)
                continue
            spares.remove(ready)
            if (copy := ready.result()) is not None:
                return copy
        return None

    def prepare_next(self, sweep: str, pack: str, like: FileCopy) -> None:
        """Have a copy for the next trial, if there is none and the disk has room."""
        spares = self._spares.setdefault((sweep, pack), [])
        if not spares and shutil.disk_usage(self._folder).free > _ROOM * like.size:
            spares.append(asyncio.create_task(asyncio.to_thread(self._new, like)))

    def take_back(self, sweep: str, pack: str, used: Awaitable[FileCopy | None]) -> None:
        """Restore the copy of a trial that has ended, once its attempt lets go of it."""

        async def restore() -> FileCopy | None:
            copy = await used
            return copy and await asyncio.to_thread(_made_ready, copy, copy.restore)

        self._spares.setdefault((sweep, pack), []).append(asyncio.create_task(restore()))

    def new_place(self) -> Path:
        return self._folder / f"copy-{next(self._numbers)}"

    async def release(self, needed: Callable[[str, str], bool]) -> None:
        """Delete the copies of each sweep and pack that is not `needed`."""
        going = [self._spares.pop(key) for key in list(self._spares) if not needed(*key)]
        for spare in itertools.chain.from_iterable(going):
            if (copy := await spare) is not None:
                await asyncio.to_thread(copy.remove)

    def _new(self, like: FileCopy) -> FileCopy | None:
        copy = FileCopy(self.new_place(), like.files)
        return _made_ready(copy, copy.fill)


def _made_ready(copy: FileCopy, make_ready: Callable[[], None]) -> FileCopy | None:
    try:
        make_ready()
    except (OSError, RecursionError):
        copy.remove()
        return None
    return copy
