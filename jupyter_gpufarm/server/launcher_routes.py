"""The routes that the launch form asks while it is being filled in."""

import asyncio

from aiohttp import web

from ..farm.cluster.custom_profiles import recall
from ..farm.farm import Farm
from ..farm.views import plan
from ..farm.views.earlier_sweeps import EarlierSweeps, advice
from ..owner import API
from ..spec.api.launcher_models import AdviceRequest, PlanRequest
from .exchange import answer, body_of


class LauncherRoutes:
    """The handlers of `plan` and `advice`, which `Routes` adds to its own."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._earlier = EarlierSweeps(farm)

    def table(self) -> list[web.RouteDef]:
        return [web.post(f"{API}/plan", self.plan), web.post(f"{API}/advice", self.advice)]

    async def plan(self, request: web.Request) -> web.Response:
        asked = await body_of(request, PlanRequest)
        profiles, name = self._farm.profiles, asked.form.options.get("profile") or None
        await recall(self._farm, name)
        profile = await profiles.sized(profiles.pick(name))
        earlier = [each.view for each in await self._earlier.of(asked.signature)]
        return answer(await asyncio.to_thread(plan.plan, asked, profile, earlier))

    async def advice(self, request: web.Request) -> web.Response:
        asked = await body_of(request, AdviceRequest)
        earlier = await self._earlier.of(asked.signature)
        return answer(await asyncio.to_thread(advice, asked, earlier))
