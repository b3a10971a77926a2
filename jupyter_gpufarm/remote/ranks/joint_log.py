"""Merges the logs of a trial's ranks into one."""

import re
from collections.abc import Hashable
from pathlib import Path

from ..agent.tails import LOG_LIMIT, Tail

_LINE_START = re.compile(rb"(\n|\r(?!\n))(?=.)", re.DOTALL)


class JointLog:
    """A log in which each line begins with the rank that wrote it."""

    def __init__(self, path: Path, secrets: list[str]) -> None:
        self._path, self._secrets = path, secrets
        self._tails: dict[int, Tail] = {}
        self._writer: Hashable = None  # whose line is not finished

    def follow(self, rank: int, path: Path, world_size: int) -> None:
        # An equal share each, so that one talkative rank does not cut off the others.
        self._tails[rank] = Tail(path, LOG_LIMIT // world_size, self._secrets)

    def gather(self, final: bool = False) -> None:
        for rank, tail in self._tails.items():
            for _, data in tail.pieces(final):
                self.add(rank, data, b"[rank %d] " % rank)
            tail.free_the_middle()

    def add(self, writer: Hashable, data: bytes, prefix: bytes = b"") -> None:
        start = b"" if writer == self._writer else b"\n" * (self._writer is not None) + prefix
        self._writer = None if data.endswith(b"\n") else writer
        with open(self._path, "ab") as file:
            file.write(start + _LINE_START.sub(rb"\1" + prefix, data))
