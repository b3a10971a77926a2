"""The agent's handle on one supervisor."""

import asyncio
import json
import socket
from contextlib import suppress

from .exit_reasons import ProcessEnd

_TIMEOUT = 5.0


class SupervisorHandle:
    """Sends a supervisor its requests on the socket `line`, and reads its answers."""

    def __init__(self, line: socket.socket) -> None:
        self.pid: int | None = None
        self._line, self._loop = line, asyncio.get_running_loop()
        self._rest = b""
        self._ending: asyncio.Future[ProcessEnd] | None = None
        self._gone = asyncio.Event()
        line.setblocking(False)
        self._loop.add_reader(line.fileno(), self._read)

    @property
    def is_gone(self) -> bool:
        return self._gone.is_set()

    def run(self, trial_line: int) -> asyncio.Future[ProcessEnd]:
        """Have it fork a trial that reads the socket `trial_line`."""
        self._ending = self._loop.create_future()
        with suppress(OSError):  # a dead supervisor shows by its socket closing
            socket.send_fds(self._line, [b"t"], [trial_line])
        return self._ending

    def end_trial(self, grace: float) -> None:
        with suppress(OSError):  # it has just ended
            self._line.send(b"%f\n" % min(grace, 1e9))

    async def close(self) -> None:
        """Ask it to end, and wait a few seconds for that."""
        with suppress(OSError):  # TimeoutError among them
            self._line.shutdown(socket.SHUT_WR)
            await asyncio.wait_for(self._gone.wait(), _TIMEOUT)
        self.drop()

    def drop(self) -> None:
        """Close the socket, which makes the supervisor kill any trial and end."""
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
            if isinstance(message, int):
                self.pid = message
            else:
                self._resolve(message)
        if not chunk:
            self.drop()

    def _resolve(self, message: ProcessEnd) -> None:
        if self._ending is not None and not self._ending.done():
            self._ending.set_result(message)
