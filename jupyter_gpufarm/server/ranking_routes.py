"""Serves the routes that change a ranking, or set several metrics or sweeps side by side."""

import asyncio
from typing import get_args

from aiohttp import web

from ..core.statistics import across, trade_offs
from ..errors import InvalidSweep
from ..farm.farm import Farm
from ..farm.sweeps import reranking
from ..owner import API
from ..spec import sheets
from ..spec.api.ranking_requests import RankRequest
from ..spec.directions import Direction
from .exchange import answer, body_of
from .result_routes import table_file

_DIRECTIONS: dict[str, Direction | None] = {"": None, **{d: d for d in get_args(Direction)}}


class RankingRoutes:
    """The handlers about rankings, which `Routes` adds to its own."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._ranking = asyncio.Lock()  # so that one request cannot undo a part of another

    def table(self) -> list[web.RouteDef]:
        return [
            web.post(f"{API}/sweeps/{{name}}/rank", self.rank),
            web.get(f"{API}/sweeps/{{name}}/summaries", self.summaries),
            web.get(f"{API}/comparison", self.comparison),
        ]

    async def rank(self, request: web.Request) -> web.Response:
        asked = await body_of(request, RankRequest)
        async with self._ranking:
            entry = await reranking.rank(self._farm, request.match_info["name"], asked)
        return answer(self._farm.view(entry))

    async def summaries(self, request: web.Request) -> web.Response:
        metrics = request.query.getall("metric", [])
        goals = request.query.getall("goal", [""] * len(metrics))
        if not metrics or len(goals) != len(metrics) or not set(goals) <= set(_DIRECTIONS):
            raise InvalidSweep(
                "Name one or more metrics. The goal of each is maximize, minimize or zero.",
                "metric",
            )
        asked = {metric: _DIRECTIONS[goal] for metric, goal in zip(metrics, goals, strict=True)}
        entry = await self._farm.entry(request.match_info["name"])
        return answer(await asyncio.to_thread(trade_offs.side_by_side, entry.sweep, asked))

    async def comparison(self, request: web.Request) -> web.Response:
        names = list(dict.fromkeys(request.query.getall("sweep", [])))
        metric, goal = request.query.get("metric") or None, request.query.get("goal") or None
        if len(names) < 2:
            raise InvalidSweep("Name two or more different sweeps to compare.", "sweep")
        if goal not in (None, "guess") and not (metric and goal in ("maximize", "minimize")):
            raise InvalidSweep("Give a goal as in ?metric=loss&goal=minimize.", "metric")
        if (form := request.query.get("format")) not in (None, "csv", "json"):
            raise InvalidSweep("format is csv or json.")
        sweeps = [(await self._farm.entry(name)).sweep for name in names]
        if goal == "guess":
            board = await asyncio.to_thread(across.guessing, sweeps, metric)
        else:
            maximize = None if goal is None else goal == "maximize"
            board = await asyncio.to_thread(across.leaderboard, sweeps, metric, maximize)
        if form is None:
            return answer(board)
        params, figures = sheets.summary_columns([vars(rank) for rank in board.ranks])
        return await table_file(params | figures, "comparison", form)
