"""Writes files so that a crash leaves the old content or the new, never a mix."""

import asyncio
import contextlib
import os
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A network disk answers each `fsync` slowly, but many at a time. Requests need the loop's threads.
_AT_ONCE = 32
_SYNCERS = ThreadPoolExecutor(_AT_ONCE, "gpufarm-sync")


def sync(path: Path | str) -> None:
    """Put a file, or the entries of a folder, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


async def sync_all(paths: Iterable[Path | str]) -> None:
    """Sync these side by side, off the event loop. Skip those that have been removed."""
    loop, listed = asyncio.get_running_loop(), list(paths)
    shares = [listed[first::_AT_ONCE] for first in range(min(_AT_ONCE, len(listed)))]
    await asyncio.gather(*(loop.run_in_executor(_SYNCERS, _sync_each, each) for each in shares))


def _sync_each(paths: list[Path | str]) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            sync(path)


def replace_text(path: Path, text: str, mode: int = 0o666) -> None:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, mode), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)
