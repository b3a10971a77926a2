"""The agent's handle on one supervisor."""

from __future__ import annotations

import asyncio
import json
import socket
from contextlib import suppress
from typing import Any

_TIMEOUT = 5.0


class SupervisorHandle:
    def __init__(self, line: socket.socket) -> None:
        self.pid: int | None = None
        self._line, self._loop = line, asyncio.get_running_loop()
        self._rest = b""
        self._ending: asyncio.Future[dict[str, Any]] | None = None
        self._gone = asyncio.Event()
        line.setblocking(False)
        self._loop.add_reader(line.fileno(), self._read)

    @property
    def is_gone(self) -> bool:
        return self._gone.is_set()

    def run(self, trial_line: int) -> asyncio.Future[dict[str, Any]]:
        """Have it fork a trial. Gives its last word on that one, which is empty if it died."""
        self._ending = self._loop.create_future()
        with suppress(OSError):  # a dead supervisor shows by its socket closing
            socket.send_fds(self._line, [b"t"], [trial_line])
        return self._ending

    def end_trial(self, grace: float) -> None:
        with suppress(OSError):  # it has just ended
            self._line.send(b"%f\n" % min(grace, 1e9))

    async def close(self) -> None:
        """Return when it is gone, or has had its time."""
        with suppress(OSError):  # TimeoutError among them
            self._line.shutdown(socket.SHUT_WR)
            await asyncio.wait_for(self._gone.wait(), _TIMEOUT)
        self.drop()

    def drop(self) -> None:
        """Close the socket, at which it kills any trial and ends."""
        if not self.is_gone:
            self._gone.set()
            self._loop.remove_reader(self._line.fileno())
            self._line.close()
            self._resolve({})

    def _read(self) -> None:
        try:
            chunk = self._line.recv(4096)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        for message in map(json.loads, lines):
            if "supervisor" in message:
                self.pid = message["supervisor"]
            else:
                self._resolve(message)
        if not chunk:
            self.drop()

    def _resolve(self, message: dict[str, Any]) -> None:
        if self._ending is not None and not self._ending.done():
            self._ending.set_result(message)
