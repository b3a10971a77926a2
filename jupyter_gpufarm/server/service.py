"""Runs a farm: holds its lease, listens on its private socket, and keeps both alive."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import Unavailable
from ..owner import API, Owner, read_owner, viewer_file
from ..store.durable_writes import replace_text
from ..store.home import Home
from ..store.lease import BEAT, Lease, LeaseLost

log = logging.getLogger(__name__)
_LONGEST_FOLDER = 70  # a socket's whole path may have about 100 bytes
_PREFIX = "gpufarm-server-"


class Service:
    """One farm, made by `claim`. Clients may connect at once, and then wait for `run`."""

    def __init__(self, home: Path, me: Owner, lease: Lease | None, listener: socket.socket) -> None:
        self.me = me
        self._home, self._lease, self._listener = home, lease, listener
        self._leaving = False
        self._wake: Callable[[], object] = lambda: None
        self._requests = 0
        self._asked = time.monotonic()

    @classmethod
    def claim(cls, home: Path, settings: str | None) -> Service | None:
        """Become the owner, or a viewer if the owner is on another host. None if it is here."""
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=None if short else "/tmp"))
        me = Owner(socket.gethostname(), os.getpid(), str(folder / "socket"), settings)
        with contextlib.ExitStack() as undo:
            undo.callback(shutil.rmtree, folder)
            listener = undo.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(me.socket)
            listener.listen(128)
            try:
                former = read_owner(home)
                lease = Lease.acquire(home, me)
                owner = read_owner(home)
                if lease is None and (owner is None or owner.host == me.host):
                    return None
                if lease is None:
                    replace_text(viewer_file(home), me.to_json(), 0o600)
                elif former is not None and former.host == me.host:
                    _remove_socket(former)
            except OSError as error:
                raise Unavailable(
                    f"Sweeps cannot be kept in {home}: {error}. Set GPUFARM_HOME to a folder "
                    "that you can write."
                ) from None
            undo.pop_all()
        return cls(home, me, lease, listener)

    def leave(self) -> None:
        """Make `run` return. Safe from any thread, and from a signal handler."""
        self._leaving = True
        with contextlib.suppress(RuntimeError):  # its loop has closed
            self._wake()

    async def run(self, profiles: Mapping[str, Any], idle_limit: float | None = None) -> None:
        """Serve until told to leave, until replaced, or until idle for `idle_limit` seconds."""
        # Imported only now, on the farm's own thread, so that Jupyter starts no later for them.
        from aiohttp import web

        from ..farm.farm import Farm
        from ..farm.views.prometheus import figures
        from . import space_routes
        from .exchange import MAX_JSON, Handler, refusals
        from .routes import Routes

        @web.middleware
        async def counted(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._requests += 1
            try:
                return await handler(request)
            finally:
                self._requests -= 1
                if request.path.startswith(API):
                    self._asked = time.monotonic()

        async def pulse(request: web.Request) -> web.Response:
            """Report to a Jupyter server. With `yield`, an idle headless server makes way."""
            if "yield" in request.query and idle_limit and farm.is_idle and self._requests == 1:
                self.leave()
            state = {"progressing": farm.is_progressing, "left": self._leaving}
            return web.json_response({**state, "figures": figures(farm)})

        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        self._wake = lambda: loop.call_soon_threadsafe(woken.set)
        farm = Farm(Home(self._home), profiles, self._lease)
        app = web.Application(middlewares=[counted, refusals], client_max_size=MAX_JSON)
        routes = Routes(farm)
        app.add_routes([*routes.table(), *space_routes.table(farm), web.post("/pulse", pulse)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        heartbeat = asyncio.create_task(self._renew_lease())
        try:
            await farm.start()
            await runner.setup()
            await web.SockSite(runner, self._listener).start()
            while not self._leaving:
                await (asyncio.sleep(0.1) if idle_limit else woken.wait())
                quiet = not self._requests and time.monotonic() - self._asked
                if idle_limit and farm.is_idle and not farm.has_chores and quiet > idle_limit:
                    break
        finally:
            await runner.cleanup()
            self._listener.close()
            await routes.checkups.close()
            await farm.close()
            heartbeat.cancel()
            self._release()

    async def _renew_lease(self) -> None:
        while not self._leaving:
            try:
                os.utime(self.me.socket)  # or the system's cleaner of /tmp would take it
                if self._lease is not None:
                    self._lease.beat()
                else:
                    os.utime(viewer_file(self._home))
                    if not await asyncio.to_thread(Lease.is_held, self._home):
                        self.leave()  # so that the next request finds an owner here
            except (LeaseLost, FileNotFoundError):
                log.warning("This server no longer owns %s", self._home)
                self.leave()
            except OSError as error:
                log.warning("Cannot renew the lease on %s: %s", self._home, error)
            await asyncio.sleep(BEAT)

    def _release(self) -> None:
        if self._lease is not None:
            self._lease.release()
        else:
            viewer_file(self._home).unlink(missing_ok=True)
        _remove_socket(self.me)


def _remove_socket(server: Owner) -> None:
    path = Path(server.socket)
    if path.parent.name.startswith(_PREFIX):
        with contextlib.suppress(OSError):
            path.unlink()
            path.parent.rmdir()
