"""Freezes code with what this process gives it, and uploads it, for a launch or a revision."""

import contextlib
import hashlib
import io
import json
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from ..capture.data.credentials import Secrets
from ..capture.request import Request
from ..capture.settings.changed_variables import changed_variables
from ..capture.staging import reporting_to
from ..capture.wording import listed, size_text
from ..spec.code import Code, Note
from . import frozen_functions
from .connection import Connection
from .progress import Progress
from .secret_values import keep_out, secrets_from_environment

_QUIET, _REDRAW = 2.0, 0.25  # the seconds before progress is shown, and between two lines
_LARGE = 1 << 20  # a blob of this size is not packed
_PACK_BYTES, _PACK_FILES = 8 << 20, 1000


class _Meter:
    """Counts files and bytes, and shows the count once the work has taken long."""

    def __init__(self, doing: str, files: int = 0, size: int = 0) -> None:
        self._doing, self._totals = doing, (files, size)
        self._files = self._size = 0
        self._progress, self._due, self._is_shown = Progress(), time.monotonic() + _QUIET, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._is_shown and failure is None:
            self._progress.show_line(self._line(), is_last=True)
        self._progress.close()

    def add(self, files: int, size: int) -> None:
        self._files, self._size = self._files + files, self._size + size
        if (now := time.monotonic()) >= self._due:
            self._due, self._is_shown = now + _REDRAW, True
            self._progress.show_line(self._line())

    def _line(self) -> str:
        files, size = self._totals
        of_files, of_size = (f" of {files:,}", f" of {size_text(size)}") if files else ("", "")
        return f"{self._doing}: {self._files:,}{of_files} files, {size_text(self._size)}{of_size}"


class _MeteredFile(io.FileIO):
    """A file that counts what is read from it."""

    def __init__(self, path: str, meter: _Meter) -> None:
        super().__init__(path)
        self._meter = meter

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self._meter.add(not data, len(data))
        return data


@contextlib.contextmanager
def staging_folder() -> Iterator[str]:
    """Give a folder to freeze code into. Many files take seconds to delete, so a thread does it."""
    folder = tempfile.TemporaryDirectory(prefix="gpufarm-", ignore_cleanup_errors=True)
    try:
        yield folder.name
    except BaseException:
        folder.cleanup()
        raise
    if len(os.listdir(folder.name)) > _PACK_FILES:
        threading.Thread(target=folder.cleanup, daemon=False).start()
    else:
        folder.cleanup()


def named_secrets(request: Request) -> dict[str, str]:
    return secrets_from_environment(request.options.secrets) | request.secrets


def freeze(request: Request, staging: Path, planning: bool = False) -> tuple[Code, Secrets]:
    """Freeze the code with this process's secrets and environment variables."""
    secrets = Secrets(named_secrets(request), given=request.options.env)
    with secrets.in_force(), _Meter("Reading") as meter, reporting_to(meter.add):
        code = request.freeze(staging, planning=planning)
    if code.kind not in ("function", "cell"):  # `snapshot` has done this for those
        variables = changed_variables([], secrets)
        code.notes += [Note(level="warning", text=text) for text in variables.warnings]
        if variables.carried:
            code.env = variables.carried | code.env
            code.digest = hashlib.sha256(json.dumps([code.digest, code.env]).encode()).hexdigest()
    keep_out(code, secrets, staging)
    if not planning:
        frozen_functions.remember(code.digest, request.target.code)
    return code, secrets


def upload(connection: Connection, staging: Path, blobs: Iterable[str]) -> str:
    """Send those of these blobs that the home lacks, and return the id of the upload."""
    upload_id = uuid.uuid4().hex
    route, sizes = (
        f"uploads/{upload_id}",
        {sha: os.stat(f"{staging}/{sha}").st_size for sha in blobs},
    )
    if not sizes:
        return upload_id
    answer, _ = connection.send("PUT", f"{route}/wanted", {"sizes": sizes}, may_take_long=True)
    lacking = {sha256: sizes[sha256] for sha256 in answer["lacking"]}
    with _Meter("Storing", len(lacking), sum(lacking.values())) as meter:
        for pack in _packs(staging, [sha for sha, size in lacking.items() if size < _LARGE], meter):
            connection.send("PUT", f"{route}/pack", pack)
        for sha256 in (sha256 for sha256, size in lacking.items() if size >= _LARGE):
            with _MeteredFile(f"{staging}/{sha256}", meter) as blob:
                connection.send("PUT", f"{route}/{sha256}", blob)
    return upload_id


def _packs(staging: Path, blobs: list[str], meter: _Meter) -> Iterator[bytes]:
    """Put blobs end to end, each after its hash and its size."""
    parts: list[bytes] = []
    size = 0
    for sha256 in blobs:
        with open(f"{staging}/{sha256}", "rb", buffering=0) as file:
            data = file.readall()
        parts.append(bytes.fromhex(sha256) + len(data).to_bytes(8) + data)
        size += len(data)
        if size >= _PACK_BYTES or len(parts) >= _PACK_FILES or sha256 == blobs[-1]:
            yield b"".join(parts)
            meter.add(len(parts), size)
            parts, size = [], 0


def origin_of(code: Any) -> str | None:
    return os.path.abspath(os.path.expanduser(code)) if isinstance(code, str | Path) else None


def shipping_notes(code: Code) -> list[Note]:
    files = sorted(code.files.items(), key=lambda item: -item[1].size)
    names = listed((f"{name} ({size_text(blob.size)})" for name, blob in files), most=5)
    total = f", {size_text(sum(blob.size for _, blob in files))} in all" * (len(files) > 1)
    return [Note(level="info", text=f"Shipped: {names}{total}.")] * bool(files)
