"""The agent's handle on a supervisor's child, which does nothing until it has read its order."""

from __future__ import annotations

import socket

from . import memory
from .supervisor_handle import SupervisorHandle


class Fork:
    def __init__(self, supervisor: SupervisorHandle) -> None:
        self.supervisor = supervisor
        self.line, theirs = socket.socketpair()
        with theirs:
            self.ending = supervisor.run(theirs.fileno())

    def discard(self) -> None:
        self.supervisor.drop()
        self.line.close()


class Spare:
    """A fork that is made while another trial runs, so that the next need not wait for one."""

    def __init__(self, supervisor: SupervisorHandle) -> None:
        self._kills = memory.kills_so_far()
        self.fork = Fork(supervisor)

    @property
    def is_sound(self) -> bool:
        """It is alive, and its supervisor would not blame an earlier lack of memory for its death."""
        try:
            self.fork.line.send(b"")
        except OSError:
            return False
        return not self.fork.ending.done() and memory.kills_so_far() == self._kills
