"""A network link that a test can slow down, stall or cut: a TCP proxy on 127.0.0.1."""

import asyncio
import contextlib
import threading
import time
from urllib.parse import urlparse

_PIECE = 16 << 10


class Link:
    """A context manager. Give `address` to a profile as its `proxy_address`.

    Each direction carries `bits_per_second`, which all connections share.
    """

    def __init__(self, gateway_origin: str, bits_per_second: float = float("inf")):
        self.bits_per_second = bits_per_second
        self.stalled = False  # while true, connections stay open and nothing moves
        self.carried = {"up": 0, "down": 0}  # bytes
        self._port = urlparse(gateway_origin).port
        self._is_cut = False
        self._ends: set[asyncio.StreamWriter] = set()
        self._free_at = {"up": 0.0, "down": 0.0}

    def __enter__(self) -> "Link":
        self._listening = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True)
        self._thread.start()
        assert self._listening.wait(60)
        return self

    def __exit__(self, *error: object) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def cut(self) -> None:
        """Break every connection, and each new one until `mend`."""
        self._is_cut = True
        self._loop.call_soon_threadsafe(self._abort_all)

    def mend(self) -> None:
        self._is_cut = self.stalled = False

    async def _serve(self) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        async with await asyncio.start_server(self._connect, "127.0.0.1", 0) as server:
            self.address = f"gateway://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            self._listening.set()
            await self._closing.wait()
            self._abort_all()

    def _abort_all(self) -> None:
        for end in self._ends:
            end.transport.abort()

    async def _connect(self, from_near: asyncio.StreamReader, near: asyncio.StreamWriter) -> None:
        with (
            contextlib.closing(near),
            contextlib.suppress(OSError, asyncio.CancelledError),
        ):
            from_far, far = await asyncio.open_connection("127.0.0.1", self._port)
            self._ends |= {near, far}
            if self._is_cut:
                self._abort_all()
            await asyncio.gather(
                self._carry(from_near, far, "up"), self._carry(from_far, near, "down")
            )
            self._ends -= {near, far}

    async def _carry(
        self, source: asyncio.StreamReader, target: asyncio.StreamWriter, direction: str
    ) -> None:
        with contextlib.closing(target), contextlib.suppress(OSError):
            while data := await source.read(_PIECE):
                begin = max(self._free_at[direction], time.monotonic())
                self._free_at[direction] = end = begin + 8 * len(data) / self.bits_per_second
                await asyncio.sleep(end - time.monotonic())
                while self.stalled:
                    await asyncio.sleep(0.05)
                target.write(data)
                self.carried[direction] += len(data)
                await target.drain()
