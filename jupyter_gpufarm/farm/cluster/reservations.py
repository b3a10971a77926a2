"""Starts, resizes and stops clusters at the user's request. The API's routes call this."""

import contextlib
import json
from typing import Any

from ...core import messages as m
from ...core.scheduling.pool_events import ReservationEnded, Reserved
from ...errors import InvalidSweep, NotFound, suggest
from ...spec.api.cluster_requests import ClusterOption, ClusterRequest, Reservation, option_text
from ...spec.api.views import ClusterView
from ...spec.profile import Profile
from .. import clock
from ..farm import Farm
from ..profiles import asking, resolve
from ..views.cluster_views import cluster_view
from .controller import Controller
from .custom_profiles import custom_name


async def options(profile: Profile) -> list[ClusterOption]:
    async with asking(profile) as backend:
        fields = await backend.options()
    return [
        ClusterOption(
            field=field["field"],
            label=field["label"],
            type=field["spec"]["type"],
            value=option_text(profile.options.get(field["field"], field["default"])),
            choices=field["spec"].get("options", []),
            min=field["spec"].get("min"),
            max=field["spec"].get("max"),
        )
        for field in fields
    ]


async def start(farm: Farm, request: ClusterRequest) -> ClusterView:
    if not request.workers:
        raise InvalidSweep("Start a cluster with at least one worker.", "workers")
    profile = farm.profiles.pick(request.profile)
    offered = {option.field: option for option in await options(profile)} if request.options else {}
    changed = {}
    for name, text in request.options.items():
        if name not in offered:
            raise InvalidSweep(f"There is no option '{name}'.{suggest(name, offered)}", name)
        if text != offered[name].value:
            changed[name] = _value(offered[name], text)
    if changed:
        # Other options may mean another price, and a wrong cost is worse than none.
        update = {"options": {**profile.options, **changed}, "price_per_gpu_hour": None}
        profile = profile.model_copy(update=update)
    profile = await resolve(profile)
    if changed:
        profile = profile.model_copy(update={"name": custom_name(profile)})
    controller = farm.runner.controller_for(profile)
    _check(controller, request)
    await controller.start_cluster()
    pool, limit = controller.pool, _idle_limit(controller, request)
    if pool.reserved:  # starting never takes away what an earlier start asked for
        limit = max(limit, pool.idle_limit)
    return _reserve(farm, controller, max(request.workers, pool.reserved), limit)


def resize(farm: Farm, cluster: str, request: Reservation) -> ClusterView:
    controller = _controller(farm, cluster)
    _check(controller, request)
    return _reserve(farm, controller, request.workers, _idle_limit(controller, request))


def stop(farm: Farm, cluster: str) -> None:
    """Stop a cluster. Pause its sweeps too, or they would start another at once."""
    controller, sweeps = _controller(farm, cluster), farm.runner.sweeps
    for name, sweep in controller.pool.sweeps.items():
        sweeps.handle(m.Control(name, "pause", "Its cluster was stopped. Resume to start another."))
        for trial in list(sweep.running.values()):
            sweeps.end(name, trial, "cancelled", clock.now())
    sweeps.handle(ReservationEnded(controller.key))
    controller.retire()
    with contextlib.suppress(OSError):  # it has stopped, and each later commit tries again
        sweeps.commit()


def _controller(farm: Farm, cluster: str) -> Controller:
    for controller in farm.runner.controllers.values():
        if controller.pool.cluster == cluster:
            return controller
    raise NotFound(f"There is no running cluster '{cluster}'. It may have stopped already.")


def _check(controller: Controller, request: Reservation) -> None:
    name, most = controller.pool.profile.name, controller.pool.most_workers()
    if request.workers > most:
        raise InvalidSweep(
            f"Profile '{name}' allows {most} workers, not {request.workers}.",
            "workers",
        )


def _idle_limit(controller: Controller, request: Reservation) -> float:
    is_given = "idle_limit" in request.model_fields_set
    return request.idle_limit if is_given else controller.pool.idle_limit or request.idle_limit


def _reserve(farm: Farm, controller: Controller, workers: int, idle_limit: float) -> ClusterView:
    farm.runner.sweeps.handle(Reserved(controller.key, workers, idle_limit))
    return cluster_view(controller)


def _value(option: ClusterOption, text: str) -> Any:
    """Read the text of an option. The gateway checks its type and range."""
    try:
        return text if option.type in ("string", "select") else json.loads(text)
    except ValueError:
        kind = {"bool": "true or false", "mapping": "JSON"}.get(option.type, "a number")
        raise InvalidSweep(f"{option.label} takes {kind}, not '{text}'.", option.field) from None
