"""Serves the REST API on the owner's private socket. docs/api.md describes it."""

import asyncio
import contextlib
from typing import cast

from aiohttp import web

from ..errors import Conflict
from ..farm import revising
from ..farm.calls import Calls
from ..farm.cluster import custom_profiles, reservations
from ..farm.commands import Commands, Verb
from ..farm.doctor.checkups import Checkups
from ..farm.farm import Farm
from ..farm.usage_accounts import Spending
from ..owner import API
from ..spec.api.checkup_models import CheckupRequest
from ..spec.api.cluster_requests import ClusterRequest, Reservation
from ..spec.sweep_spec import ControlRequest, LaunchRequest
from . import call_routes
from .exchange import answer, body_of
from .launcher_routes import LauncherRoutes
from .ranking_routes import RankingRoutes
from .result_routes import ResultRoutes
from .upload_routes import UploadRoutes


class Routes:
    """The handlers that launch and control sweeps and clusters. `Service` serves `table`."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._commands = Commands(farm)
        self._calls = Calls(farm, self._commands)
        self.checkups = Checkups(farm, self._commands)

    def table(self) -> list[web.RouteDef]:
        sweep = f"{API}/sweeps/{{name}}"
        return [
            web.get(f"{API}/status", self.status),
            *LauncherRoutes(self._farm).table(),
            *UploadRoutes(self._farm).table(),
            web.get(f"{API}/sweeps", self.sweeps),
            web.post(f"{API}/sweeps", self.launch),
            web.get(sweep, self.detail),
            web.delete(sweep, self.delete),
            web.post(f"{sweep}/{{verb:pause|resume|cancel|retry|extend}}", self.control),
            web.get(f"{sweep}/grid", self.grid),
            *ResultRoutes(self._farm).table(sweep),
            *RankingRoutes(self._farm).table(),
            *call_routes.table(self._calls),
            web.get(f"{API}/options", self.options),
            web.post(f"{API}/clusters", self.start_cluster),
            web.post(f"{API}/clusters/{{cluster}}/resize", self.resize_cluster),
            web.delete(f"{API}/clusters/{{cluster}}", self.stop_cluster),
            web.get(f"{API}/usage", self.usage),
            web.post(f"{API}/checkups", self.start_checkup),
            web.get(f"{API}/checkups/{{id}}", self.checkup),
            web.delete(f"{API}/checkups/{{id}}", self.checkup),
        ]

    async def status(self, request: web.Request) -> web.Response:
        return answer(await self._farm.overview())

    async def sweeps(self, request: web.Request) -> web.Response:
        return answer([view.model_dump() for view in await self._farm.sweeps()])

    async def launch(self, request: web.Request) -> web.Response:
        asked = await body_of(request, LaunchRequest)
        try:
            await custom_profiles.recall(self._farm, asked.options.get("profile"))
            view, new = await self._commands.launch(asked)
        finally:
            await asyncio.to_thread(self._farm.home.discard_upload, asked.upload)
        return answer(view, 201 if new else 200)

    async def detail(self, request: web.Request) -> web.Response:
        return answer(await self._farm.detail(request.match_info["name"]))

    async def delete(self, request: web.Request) -> web.Response:
        name, view = request.match_info["name"], None
        with contextlib.suppress(Conflict):  # one that cannot be read can still be deleted
            view = self._farm.view(await self._farm.entry(name))
        await self._commands.delete(name)
        if view is not None:
            self._farm.runner.accounts.keep_deleted(view)
        return answer({})

    async def control(self, request: web.Request) -> web.Response:
        name, verb = request.match_info["name"], request.match_info["verb"]
        asked = await body_of(request, ControlRequest)
        try:
            if verb == "extend":
                return answer(await self._commands.extend(name, asked))
            return answer(await self._commands.control(name, cast(Verb, verb), asked))
        finally:
            if asked.revision:
                await asyncio.to_thread(self._farm.home.discard_upload, asked.revision.upload)

    async def grid(self, request: web.Request) -> web.Response:
        entry = await self._farm.entry(request.match_info["name"])
        return answer(await asyncio.to_thread(revising.swept_values, entry.sweep))

    async def options(self, request: web.Request) -> web.Response:
        profile = self._farm.profiles.pick(request.query.get("profile") or None)
        return answer([option.model_dump() for option in await reservations.options(profile)])

    async def start_cluster(self, request: web.Request) -> web.Response:
        asked = await body_of(request, ClusterRequest)
        return answer(await reservations.start(self._farm, asked), 201)

    async def resize_cluster(self, request: web.Request) -> web.Response:
        asked = await body_of(request, Reservation)
        return answer(reservations.resize(self._farm, request.match_info["cluster"], asked))

    async def stop_cluster(self, request: web.Request) -> web.Response:
        reservations.stop(self._farm, request.match_info["cluster"])
        return answer({})

    async def usage(self, request: web.Request) -> web.Response:
        try:
            spending = self._farm.runner.accounts.spending
        except Conflict:  # a server on another host keeps it
            spending = await asyncio.to_thread(Spending.load, self._farm.home.path)
        return answer([line.model_dump() for line in await self._calls.usage(spending)])

    async def start_checkup(self, request: web.Request) -> web.Response:
        return answer(self.checkups.start(await body_of(request, CheckupRequest)), 201)

    async def checkup(self, request: web.Request) -> web.Response:
        return answer(self.checkups.get(request.match_info["id"], request.method == "DELETE"))
