"""The agent's handle on a keeper's child, which does nothing until it has read its order."""

from __future__ import annotations

import socket

from . import memory
from .keeper_line import KeeperLine


class Fork:
    def __init__(self, keeper: KeeperLine) -> None:
        self.keeper = keeper
        self.line, theirs = socket.socketpair()
        with theirs:
            self.ending = keeper.run(theirs.fileno())

    def discard(self) -> None:
        self.keeper.drop()
        self.line.close()


class Spare:
    """A fork that is made while another trial runs, so that the next need not wait for one."""

    def __init__(self, keeper: KeeperLine) -> None:
        self._kills = memory.kills_so_far()
        self.fork = Fork(keeper)

    @property
    def is_sound(self) -> bool:
        """It is alive, and its keeper would not blame an earlier lack of memory for its death."""
        try:
            self.fork.line.send(b"")
        except OSError:
            return False
        return not self.fork.ending.done() and memory.kills_so_far() == self._kills
