"""Writes the blobs of a snapshot, and computes digests."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InvalidSweep
from ..spec.code import Blob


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
            raise InvalidSweep(
                f"The snapshot cannot be written to {self.folder}: {error.strerror or error}.",
                field="code",
            ) from error
        finally:
            Path(name).unlink(missing_ok=True)
        return Blob(sha256=sha256, size=size)

    def add(self, chunks: Iterable[Any]) -> Blob:
        return self.write(lambda file: file.writelines(chunks))

    def copy(self, path: Path) -> Blob:
        try:
            with path.open("rb") as file:
                return self.add(iter(lambda: file.read(1 << 20), b""))
        except OSError as error:
            raise InvalidSweep(
                f"{path} cannot be read: {error.strerror}. Fix that, or pass it to exclude=.",
                field="include",
            ) from error


def digest_of(data: Any, sort_keys: bool = False) -> str:
    """Hash JSON data, for `Code.digest`."""
    return hashlib.sha256(json.dumps(data, sort_keys=sort_keys).encode()).hexdigest()
