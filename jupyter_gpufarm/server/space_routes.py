"""Serves the route that frees a sweep's disk space."""

from aiohttp import web

from ..farm.farm import Farm
from ..farm.housekeeping.pruning import Pruner
from ..owner import API
from ..spec.api.prune_models import PruneRequest
from .exchange import answer, body_of


def table(farm: Farm) -> list[web.RouteDef]:
    pruner = Pruner(farm)

    async def prune(request: web.Request) -> web.Response:
        asked = await body_of(request, PruneRequest)
        return answer(await pruner.prune(request.match_info["name"], asked))

    return [web.post(f"{API}/sweeps/{{name}}/prune", prune)]
