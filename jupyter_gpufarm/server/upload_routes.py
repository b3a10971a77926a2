"""Takes the files of a launch or a revision. docs/api.md describes the routes."""

import asyncio
import hashlib
import os
from pathlib import Path

from aiohttp import web

from ..errors import InvalidSweep
from ..farm.farm import Farm
from ..owner import API
from ..spec.api.upload_models import Wanted
from ..store import snapshots
from ..store.durable_writes import sync_all
from .exchange import answer, body_of


class UploadRoutes:
    """A client asks which blobs the home lacks. It sends small ones packed, large ones alone."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm

    def table(self) -> list[web.RouteDef]:
        upload = f"{API}/uploads/{{upload:[0-9a-f]{{32}}}}"
        return [
            web.put(f"{upload}/wanted", self.wanted),
            web.put(f"{upload}/pack", self.pack),
            web.put(f"{upload}/{{sha256:[0-9a-f]{{64}}}}", self.blob),
        ]

    async def wanted(self, request: web.Request) -> web.Response:
        sizes = (await body_of(request, Wanted)).sizes
        snapshot, others = self._snapshot(request), self._farm.home.snapshots()
        lacking = await asyncio.to_thread(snapshots.link_known, snapshot, sizes, others)
        return answer({"lacking": lacking})

    async def pack(self, request: web.Request) -> web.Response:
        pack = await request.read()
        await sync_all(await asyncio.to_thread(snapshots.unpack, self._snapshot(request), pack))
        return answer({}, 201)

    async def blob(self, request: web.Request) -> web.Response:
        path = self._snapshot(request) / request.match_info["sha256"]
        path.parent.mkdir(parents=True, exist_ok=True)
        digest, draft = hashlib.sha256(), path.with_suffix(".part")
        try:
            with open(draft, "wb") as file:
                async for chunk in request.content.iter_chunked(1 << 20):
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
                await asyncio.to_thread(os.fsync, file.fileno())
            if digest.hexdigest() != path.name:
                raise InvalidSweep("The upload does not match its hash. Launch again.", "code")
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
        return answer({}, 201)

    def _snapshot(self, request: web.Request) -> Path:
        self._farm.runner.sweeps.lease.check()
        return self._farm.home.snapshot_of(request.match_info["upload"])
