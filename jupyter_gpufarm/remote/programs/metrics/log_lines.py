"""Reads the lines that a trial has added to its log, for `patterns` and `printed`."""

import re
from collections.abc import Iterator

COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CHUNK = 1 << 20


class LogLines:
    """Follows a log from `offset` on. It skips lines without the lower-case text `containing`."""

    def __init__(self, path: str, containing: bytes = b"", offset: int = 0) -> None:
        self._path, self._containing = path, containing
        self._offset = offset  # of the first byte of `_rest`
        self._rest = b""

    def read(self, final: bool) -> Iterator[tuple[int, str]]:
        """Give each new line with its offset, without colours. A carriage return ends one too."""
        with open(self._path, "rb") as file:
            file.seek(self._offset + len(self._rest))
            while chunk := file.read(_CHUNK):
                data = self._rest + chunk
                end = max(data.rfind(b"\n") + 1, data.rfind(b"\r") + 1, len(data) - _CHUNK)
                yield from self._lines(data[:end])
                self._offset, self._rest = self._offset + end, data[end:]
        if final:
            yield from self._lines(self._rest)
            self._offset, self._rest = self._offset + len(self._rest), b""

    def _lines(self, data: bytes) -> Iterator[tuple[int, str]]:
        offset = self._offset
        for line in data.splitlines(keepends=True) if self._containing in data.lower() else ():
            if self._containing in line.lower():
                yield offset, COLOUR.sub("", line.decode(errors="replace")).rstrip("\r\n")
            offset += len(line)
