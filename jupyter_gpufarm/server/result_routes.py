"""Serves the routes that read one sweep."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from aiohttp import web

from ..core.statistics.ranking import (
    check_metric,
    default_metric,
    direction_for,
    goal_for,
    leaderboard,
)
from ..core.trial import Trial
from ..errors import Conflict, InvalidSweep
from ..farm.farm import Farm
from ..farm.sweeps.open_sweeps import OpenSweep
from ..farm.views import charts, cluster_views, plan, trial_files
from ..farm.views.sweep_views import trial_view, trial_views
from ..spec import sheets
from ..spec.api.chart_models import Curves
from ..spec.api.views import Leaderboard
from ..spec.grid.repeats import check_repeats
from .changes import Changes
from .exchange import Handler, answer, download_headers

Query = Mapping[str, str]
_HOLD = 0.25  # seconds that `?hold` waits for a running sweep to end
_BATCH = 1 << 17  # fits a socket's buffer, so we read the next while the client decodes this one


class ResultRoutes:
    """The handlers below `sweeps/<name>/`, which `Routes` adds to its own."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._changes = Changes()

    def table(self, sweep: str) -> list[web.RouteDef]:
        handlers: dict[str, Handler] = {
            "status": self.sweep_status,
            "spec": self._whole(lambda opened: opened.sweep.spec),
            "revisions": self._whole(lambda o: [each.model_dump() for each in o.sweep.revisions]),
            "draft": self._whole(lambda opened: plan.draft_of(opened.sweep)),
            "environment": self._whole(trial_files.environment),
            "summary": self._polled(_summary),
            "ranking": self._polled(_ranking),
            "matrix": self._polled(lambda opened, _: charts.matrix(opened)),
            "curves": self._polled(_curves),
            "timeline": self.timeline,
            "export": self.export,
            "{series:history|telemetry}": self.series,
            "trials": self._polled(_trials),
            "trials/{trial}": self.trial,
            "trials/{trial}/logs": self.logs,
            "trials/{trial}/result": self.result,
            "trials/{trial}/outputs": self.outputs,
            "trials/{trial}/outputs/{file:.+}": self.download,
        }
        return [web.get(f"{sweep}/{path}", handler) for path, handler in handlers.items()]

    async def sweep_status(self, request: web.Request) -> web.Response:
        opened = await self._open(request)
        if "hold" in request.query and opened.sweep.state == "running":
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(opened.halting.wait(), _HOLD)
        return answer(self._farm.view(opened))

    async def export(self, request: web.Request) -> web.Response:
        opened = await self._open(request)
        table, form = request.query.get("table", "trials"), request.query.get("format", "csv")
        if table not in ("trials", "summary") or form not in ("csv", "json"):
            raise InvalidSweep("table is trials or summary, and format is csv or json.")
        if table == "trials":
            params, rest = sheets.trial_columns(_trials(opened, {}))
        else:
            ranks = _summary(opened, request.query).ranks
            params, rest = sheets.summary_columns([vars(rank) for rank in ranks])
        return await table_file(params | rest, f"{opened.sweep.name}-{table}", form)

    async def timeline(self, request: web.Request) -> web.Response:
        opened, aside = await self._open(request), set()
        with contextlib.suppress(Conflict):  # a server that only reads knows no devices
            aside = {view.id for view in cluster_views.devices(self._farm.runner) if view.set_aside}
        return await self._changes.answer(request, lambda: charts.timeline(opened, aside))

    async def trial(self, request: web.Request) -> web.Response:
        opened, trial = await self._trial(request)
        return await self._changes.answer(request, lambda: charts.trial_detail(opened, trial))

    async def series(self, request: web.Request) -> web.StreamResponse:
        """Stream a line of JSON for each trial, so that memory holds one trial at a time."""
        is_history = request.match_info["series"] == "history"
        read = trial_files.history if is_history else trial_files.telemetry
        trials = read(await self._open(request))
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        await response.prepare(request)
        while lines := await asyncio.to_thread(_next_lines, trials):
            await response.write(lines)
        return response

    async def logs(self, request: web.Request) -> web.Response:
        opened, trial = await self._trial(request)
        offset = request.query.get("offset", "0")
        if not re.fullmatch(r"-?[0-9]{1,18}", offset):
            raise InvalidSweep(f"offset is a number of bytes, not '{offset}'.", "offset")
        text, size = await asyncio.to_thread(trial_files.logs, opened, trial, int(offset))
        headers = {"Content-Type": "text/plain; charset=utf-8", "X-Gpufarm-Size": str(size)}
        return web.Response(body=text, headers=headers)

    async def result(self, request: web.Request) -> web.Response:
        """Give the trial's view, and where the object is that it returned."""
        opened, trial = await self._trial(request)
        view = trial_view(opened.sweep, trial).model_dump()
        return answer(view | {"result": trial.ending.get("result")})

    async def outputs(self, request: web.Request) -> web.Response:
        opened, trial = await self._trial(request)
        return answer(await asyncio.to_thread(trial_files.outputs, opened, trial))

    async def download(self, request: web.Request) -> web.StreamResponse:
        opened, trial = await self._trial(request)
        path = trial_files.output_file(opened, trial, request.match_info["file"])
        # aiohttp reads the file on a thread, and closes it.
        return web.Response(body=path.open("rb"), headers=download_headers(path.name))

    def _whole(self, view: Callable[[OpenSweep], Any]) -> Handler:
        async def handler(request: web.Request) -> web.Response:
            return answer(view(await self._open(request)))

        return handler

    def _polled(self, view: Callable[[OpenSweep, Query], Any]) -> Handler:
        """Serve a view that is made on a thread, and that a reader can poll for its changes."""

        async def handler(request: web.Request) -> web.Response:
            opened = await self._open(request)
            return await self._changes.answer(request, lambda: view(opened, request.query))

        return handler

    async def _open(self, request: web.Request) -> OpenSweep:
        return await self._farm.entry(request.match_info["name"])

    async def _trial(self, request: web.Request) -> tuple[OpenSweep, Trial]:
        opened = await self._open(request)
        return opened, trial_files.trial_of(opened, request.match_info["trial"])


async def table_file(columns: sheets.Columns, name: str, form: str) -> web.Response:
    """Answer with a download, in the form "csv" or "json"."""
    text = await asyncio.to_thread(sheets.to_csv if form == "csv" else sheets.to_json, columns)
    # Without the mark, Excel takes the text for the local code page.
    encoding = "utf-8-sig" if form == "csv" and not text.isascii() else "utf-8"
    headers = download_headers(f"{name}.{form}")
    return web.Response(body=text.encode(encoding, "replace"), headers=headers)


def _summary(opened: OpenSweep, query: Query) -> Leaderboard:
    metric = query.get("metric") or default_metric(opened.sweep)
    check_metric(opened.sweep, metric)
    maximize = None
    if metric and query.get("goal"):
        maximize, _ = direction_for(opened.sweep, metric, _asked_goal(query))
    return leaderboard(opened.sweep, metric, maximize=maximize)


def _ranking(opened: OpenSweep, query: Query) -> Leaderboard:
    if not query.get("metric"):
        return charts.ranking(opened)
    return charts.ranking(opened, query["metric"], _asked_goal(query))


def _asked_goal(query: Query) -> str:
    if query.get("goal") not in ("maximize", "minimize", "guess"):
        raise InvalidSweep("Ask for a goal of maximize, minimize or guess, as in &goal=minimize.")
    return query["goal"]


def _curves(opened: OpenSweep, query: Query) -> Curves:
    listed = query.get("configs", "")
    if "metric" not in query or not re.fullmatch(r"([0-9]{1,6}(,|$))*", listed):
        raise InvalidSweep("Ask for curves as in ?metric=loss&configs=0,3.")
    configs = [int(index) for index in listed.split(",") if index]
    sweep, goal = opened.sweep, opened.sweep.goal
    if by := query.get("by"):
        goal = goal_for(sweep, by, direction_for(sweep, by, _asked_goal(query))[0])
    if over := query.get("average_over"):
        goal = replace(goal, average_over=tuple(over.split(",")))
        check_repeats(goal.average_over, opened.sweep.grid)
    return charts.curves(opened, query["metric"], configs, query.get("seeds") == "1", goal)


def _trials(opened: OpenSweep, query: Query) -> list[dict[str, Any]]:
    views = trial_views(opened.sweep, query.get("order") == "best")
    return [view.model_dump() if view.frames else vars(view) for view in views]


def _next_lines(trials: Iterator[bytes]) -> bytes:
    lines = bytearray()
    while len(lines) < _BATCH and (trial := next(trials, None)):
        lines += trial
    return bytes(lines)
