"""Connects a Jupyter server to the farm."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import Unavailable
from ..owner import local_server
from .service import Service

if TYPE_CHECKING:
    import aiohttp

_TIMEOUT = 20.0


class Host:
    """Runs the farm on a thread, or finds the server on this machine that already does."""

    def __init__(self, home: Path, profiles: Mapping[str, Any]) -> None:
        self.home, self._profiles = home, profiles
        self._service: Service | None = None
        self._thread: threading.Thread | None = None
        self._claiming = threading.Lock()
        self._closed = False

    def socket(self) -> str | None:
        """Return the farm's socket, after taking the home over if it has no owner. It blocks."""
        with self._claiming:
            if self._thread is None or not self._thread.is_alive():
                if other := local_server(self.home):
                    return other.socket
                self._service = None if self._closed else Service.claim(self.home, None)
                if self._service is not None:
                    work = self._service.run(self._profiles)
                    self._thread = threading.Thread(
                        target=asyncio.run, args=[work], name="gpufarm", daemon=True
                    )
                    self._thread.start()
            return None if self._service is None else self._service.me.socket

    @contextlib.asynccontextmanager
    async def request(
        self, method: str, path: str, body: Any = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Send a request to the farm. `path` must be encoded already."""
        import aiohttp
        import yarl

        url = yarl.URL(f"http://farm{path}", encoded=True)
        limits = aiohttp.ClientTimeout(sock_connect=_TIMEOUT, sock_read=6 * _TIMEOUT)
        deadline = asyncio.get_running_loop().time() + _TIMEOUT
        while asyncio.get_running_loop().time() < deadline:
            if socket := await asyncio.to_thread(self.socket):
                connector = aiohttp.UnixConnector(socket)
                try:
                    async with (
                        aiohttp.ClientSession(connector=connector, timeout=limits) as session,
                        session.request(method, url, data=body) as response,
                    ):
                        yield response
                        return
                except aiohttp.ClientConnectorError:
                    pass  # the owner is leaving, and nothing was sent
                except (aiohttp.ClientError, TimeoutError) as error:
                    raise Unavailable(f"The farm broke off ({error!r}). Try again.") from None
            await asyncio.sleep(0.2)
        raise Unavailable(
            f"The server that owns {self.home} does not answer. If it stays silent for a "
            "minute, this one takes over."
        )

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with self._claiming:
            self._closed = True
        if self._service is not None and self._thread is not None:
            self._service.leave()
            self._thread.join(_TIMEOUT)
