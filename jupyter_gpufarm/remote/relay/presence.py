"""Judges whether the server is there, so that it and the relay never both place trials."""

import time

from ..wire.protocol import FENCED, RemoteError


class Presence:
    """What the relay has heard of servers.

    Once the relay works alone, or another connection has attached, the calls of the old connection
    are refused. So a start that was delayed on its way can never reach a worker.
    """

    def __init__(self) -> None:
        self.orphan_after = 60.0
        self.is_alone = False
        self._epoch = self._stored = 0
        self._session: int | None = None
        self._heard = self._attached = time.monotonic()
        self._had_grace = False

    @property
    def silence(self) -> float:
        return time.monotonic() - self._heard

    @property
    def is_attended(self) -> bool:
        """Whether a server takes what the trials send."""
        return not self.is_alone and self.silence < self.orphan_after

    def check(self, epoch: int, session: int | None) -> None:
        """Refuse a call from an earlier server or connection. `attach` has no session."""
        if epoch < self._epoch:
            raise RemoteError("Another server has taken over this cluster.")
        if session is not None and session != self._session:
            raise RemoteError(FENCED)
        self._epoch = epoch

    def attach(self, session: int) -> None:
        self._session, self._attached, self.is_alone = session, time.monotonic(), False
        # It needs time to catch up, but one with a full disk attaches again and again.
        if not self._had_grace:
            self._heard, self._had_grace = time.monotonic(), True

    def hear(self) -> None:
        self._heard, self._had_grace = time.monotonic(), False

    def hear_stored(self, stored: int) -> None:
        """While events wait, only storing them shows that the server is there."""
        if stored > self._stored:
            self._stored = stored
            self.hear()

    def review(self) -> None:
        """Go alone if the server is silent, and is not trying to come back either."""
        if min(self.silence, time.monotonic() - self._attached) > self.orphan_after:
            self.go_alone()

    def go_alone(self) -> None:
        self.is_alone, self._session = True, None
