"""Serves the routes that `gf.run` uses while it waits."""

from aiohttp import web

from ..farm.calls import Calls
from ..owner import API
from ..spec.api.call_models import Following
from .exchange import answer, body_of


def table(calls: Calls) -> list[web.RouteDef]:
    async def follow(request: web.Request) -> web.Response:
        asked = await body_of(request, Following)
        return answer(await calls.follow(request.match_info["name"], asked))

    async def leave(request: web.Request) -> web.Response:
        return answer(await calls.leave(request.match_info["name"]))

    async def release(request: web.Request) -> web.Response:
        return answer(calls.release())

    return [
        web.post(f"{API}/calls/{{name}}", follow),
        web.delete(f"{API}/calls/{{name}}", leave),
        web.post(f"{API}/release", release),
    ]
