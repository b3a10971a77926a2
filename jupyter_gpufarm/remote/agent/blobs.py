"""Keeps the files that the server has sent to this worker."""

import hashlib
import os
import threading
from pathlib import Path

from ..wire.protocol import DAMAGED, RemoteError


def sha256_of(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Blobs:
    """A folder of read-only files, each named by the hash of its content."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writing = threading.Lock()  # a piece may come again while its first copy is written
        folder.mkdir()

    def path(self, sha256: str) -> Path:
        return self._folder / sha256

    def put(self, sha256: str, offset: int, data: bytes, last: bool) -> None:
        """Store a piece. After the last one, check the hash and give the blob its name."""
        with self._writing:
            if not self.path(sha256).exists():
                self._write(sha256, offset, data, last)

    def _write(self, sha256: str, offset: int, data: bytes, last: bool) -> None:
        draft = self.path(sha256).with_suffix(".part")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(offset)
                file.write(data)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        if not last:
            return
        if sha256_of(draft) != sha256:
            draft.unlink()
            raise RemoteError(DAMAGED)
        draft.chmod(0o400)
        draft.rename(self.path(sha256))
