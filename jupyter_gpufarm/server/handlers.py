"""The routes on the Jupyter server. They check who is asking, and pass the request to the farm."""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized, ws_authenticated
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from tornado import iostream, web, websocket

from ..errors import GpuFarmError
from ..owner import API
from .host import Host

Method = Callable[..., Awaitable[None] | None]
RESOURCE = "gpufarm"
_PASSED_ON = ("Content-Type", "Content-Disposition", "Content-Length", "X-Gpufarm-Size")
_LIVE_PERIOD = 0.5
_MAX_UPLOAD = 1 << 40
_executes: Callable[[Method], Method] = authorized("execute")


class ApiHandler(APIHandler):
    """Forwards a request. Reading needs `read`; all else can run code, so needs `execute`."""

    auth_resource = RESOURCE
    _track_activity = False  # an open sidebar must not keep a server from being culled

    def initialize(self, host: Host) -> None:
        self._host = host

    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.forward(None)

    @web.authenticated
    @_executes
    async def post(self) -> None:
        await self.forward(self.request.body)

    @web.authenticated
    @_executes
    async def delete(self) -> None:
        await self.forward(None)

    async def forward(self, body: Any) -> None:
        request = self.request
        path = request.path[request.path.index(API, len(self.base_url) - 1) :]
        assert request.method is not None
        try:
            async with self._host.request(request.method, f"{path}?{request.query}", body) as reply:
                self.set_status(reply.status)
                for name in _PASSED_ON:
                    if name in reply.headers:
                        self.set_header(name, reply.headers[name])
                await self.flush()
                async for chunk in reply.content.iter_any():
                    self.write(chunk)
                    await self.flush()
        except iostream.StreamClosedError:
            return
        except GpuFarmError as error:
            if self._headers_written:
                raise
            self.refuse(error)

    def refuse(self, error: GpuFarmError) -> None:
        self.set_status(error.status)
        self.write(json.dumps({"message": str(error), "field": error.field}))


class FilesHandler(ApiHandler):
    """Answers about a picked file itself, since only this server knows its file browser."""

    SUPPORTED_METHODS = ("POST",)

    @web.authenticated
    @_executes
    async def post(self) -> None:
        from .file_launch import answer_for_file

        root = Path(self.settings["server_root_dir"]).expanduser()
        try:
            self.write(await answer_for_file(self.get_json_body(), root, self._host.home))
        except GpuFarmError as error:
            self.refuse(error)


@web.stream_request_body
class UploadHandler(ApiHandler):
    """Forwards an upload through a temporary file, since code can be gigabytes."""

    SUPPORTED_METHODS = ("PUT",)

    async def prepare(self) -> None:  # type: ignore[override]
        await super().prepare()
        if not await _may(self, "execute"):
            raise web.HTTPError(403)
        self.request.connection.set_max_body_size(_MAX_UPLOAD)  # type: ignore[union-attr]
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    async def data_received(self, chunk: bytes) -> None:
        if hasattr(self, "_file"):
            await asyncio.to_thread(self._file.write, chunk)

    @web.authenticated
    async def put(self) -> None:
        with self._file:
            self._file.seek(0)
            await self.forward(self._file)


class LiveHandler(WebSocketMixin, websocket.WebSocketHandler, JupyterHandler):
    """Pushes the overview when it has changed. A slow reader gets fewer, never a backlog."""

    auth_resource = RESOURCE

    def initialize(self, host: Host) -> None:
        self._host = host
        self._pushing: asyncio.Task[None] | None = None

    @ws_authenticated
    async def get(self, *args: Any, **kwargs: Any) -> None:
        if not await _may(self, "read"):
            raise web.HTTPError(403)
        await super().get(*args, **kwargs)

    def get_compression_options(self) -> dict[str, Any]:
        """Turn compression on: the overview of 64 GPUs is some 50 kB, nearly all repetition."""
        return {}

    def open(self, *args: Any, **kwargs: Any) -> None:
        super().open(*args, **kwargs)
        self._pushing = asyncio.create_task(self._push())

    def on_message(self, message: str | bytes) -> None:
        """Ignore it: the browser only listens."""

    def on_close(self) -> None:
        if self._pushing is not None:
            self._pushing.cancel()

    async def _push(self) -> None:
        sent = None
        while True:
            try:
                async with self._host.request("GET", f"{API}/status") as reply:
                    text = await reply.text()
                    if not reply.ok:
                        raise GpuFarmError(json.loads(text)["message"])
            except GpuFarmError as error:
                text = json.dumps({"error": str(error)})
            if text != sent:
                try:
                    await self.write_message(sent := text)
                except websocket.WebSocketClosedError:
                    return
            await asyncio.sleep(_LIVE_PERIOD)


async def _may(handler: JupyterHandler, action: str) -> bool:
    user = handler.current_user
    return bool(user) and await ensure_async(
        handler.authorizer.is_authorized(handler, user, action, RESOURCE)
    )
