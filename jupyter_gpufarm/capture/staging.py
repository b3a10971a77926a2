"""Writes the blobs of a snapshot, and computes digests."""

import contextlib
import hashlib
import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InvalidSweep
from ..spec.code import Blob

_CHUNK = 1 << 20
_listener: ContextVar[Callable[[int, int], None]] = ContextVar("listener", default=lambda *_: None)


@contextlib.contextmanager
def reporting_to(listener: Callable[[int, int], None]) -> Iterator[None]:
    """In this block, tell `listener` of each further count of files and bytes that is copied."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Staging:
    """The folder in which blobs wait to be uploaded, each under the hash of its content."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def write(self, produce: Callable[[BinaryIO], object]) -> Blob:
        """Store what `produce` writes, under its hash."""
        descriptor, name = tempfile.mkstemp(dir=self.folder, prefix=".")
        try:
            with open(descriptor, "w+b") as file:
                produce(file)
                size = file.tell()
                file.seek(0)
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            os.replace(name, self.folder / sha256)
        except OSError as error:
            raise self._refusal(error) from error
        finally:
            Path(name).unlink(missing_ok=True)
        return Blob(sha256=sha256, size=size)

    def add(self, chunks: Iterable[Any]) -> Blob:
        return self.write(lambda file: file.writelines(chunks))

    def copy(self, path: Path) -> Blob:
        try:
            with open(path, "rb", buffering=0) as file:
                chunks = _chunks(file)
                start = list(itertools.islice(chunks, 2))
                if len(start) < 2:
                    return self._add_small(b"".join(start))
                return self.add(itertools.chain(start, chunks))
        except OSError as error:
            raise InvalidSweep(
                f"{path} cannot be read: {error.strerror}. Fix that, or pass it to exclude=.",
                field="include",
            ) from error

    def _add_small(self, data: bytes) -> Blob:
        """Store it without a draft, since a launch may have many thousands of these."""
        sha256 = hashlib.sha256(data).hexdigest()
        try:
            with open(f"{self.folder}/{sha256}", "wb") as file:
                file.write(data)
        except OSError as error:
            raise self._refusal(error) from error
        return Blob(sha256=sha256, size=len(data))

    def _refusal(self, error: OSError) -> InvalidSweep:
        return InvalidSweep(
            f"The snapshot cannot be written to {self.folder}: {error.strerror or error}.",
            field="code",
        )


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    tell = _listener.get()
    while data := file.read(_CHUNK):
        tell(0, len(data))
        yield data
    tell(1, 0)


def digest_of(data: Any, sort_keys: bool = False) -> str:
    """Hash JSON data, for `Code.digest`."""
    return hashlib.sha256(json.dumps(data, sort_keys=sort_keys).encode()).hexdigest()
