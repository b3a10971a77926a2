"""Previews a launch for the launcher form, and fills that form from an earlier sweep."""

import math
from typing import Any

from ...core.goal import Goal
from ...core.scheduling.pool import Pool
from ...core.sweep import WHOLE, Sweep
from ...spec.api.launcher_models import Draft, PlanRequest, Source
from ...spec.api.views import Estimate, Plan, SweepView
from ...spec.grid.configurations import count, read_grid
from ...spec.options.form import filled
from ...spec.options.launch_options import Options, read_options
from ...spec.planning.design import design
from ...spec.planning.snippets import snippets
from ...spec.profile import Profile
from ..cluster.custom_profiles import lasting_name
from ..profiles import check_fit

_RANKING = ("maximize", "minimize", "rank_by", "average_over")


def plan(request: PlanRequest, profile: Profile, earlier: list[SweepView]) -> Plan:
    """Preview a launch. Its time comes from `earlier`: the sweeps of its code, newest first."""
    given, typed = request.form.read()
    options, grid = read_options(typed), read_grid(given)
    source = request.source or Source(kind="function", name=request.signature.name)
    kind = "script" if source.kind == "file" and not source.name.endswith(".ipynb") else "function"
    planned = design(request.signature, grid, options, kind).plan()
    if not profile.find_gpu_option and options.gpus_per_trial:  # else only a launch can tell
        planned.notes += check_fit(options, profile)
    alike = (v for v in earlier if v.profile == profile.name)
    if timed := next((view for view in alike if view.trial_seconds), None):
        planned.estimate = _estimate(planned.trials, options, profile, timed)
    planned.snippets = snippets(source, request.form, grid, options)
    return planned


def _estimate(trials: int, options: Options, profile: Profile, timed: SweepView) -> Estimate:
    seconds, gpus = timed.trial_seconds or 0, options.trial_gpus or 1
    devices = Pool(profile).most_devices(options.max_gpus)
    at_once = max(1, devices * (WHOLE // int(min(gpus, 1) * WHOLE)) // max(1, int(gpus)))
    hours, price = trials * seconds * gpus / 3600, profile.price_per_gpu_hour
    return Estimate(
        based_on=timed.name,
        seconds=math.ceil(trials / at_once) * seconds,
        gpu_hours=hours,
        cost=None if price is None else hours * price,
    )


def _ranking(goal: Goal) -> dict[str, Any]:
    """Give the options that rank as a sweep does now, which may differ from its launch."""
    options: dict[str, Any] = {goal.direction: goal.metric} if goal.direction else {}
    options |= {"rank_by": "best"} if goal.rank_by == "best" else {}
    return options | ({"average_over": list(goal.average_over)} if goal.average_over else {})


def draft_of(sweep: Sweep) -> Draft:
    """Fill the form as it would launch `sweep` again. A file is named by its absolute path."""
    newest = sweep.revisions[-1]
    code = newest.code
    options = newest.options.model_dump(exclude_defaults=True, exclude={"name", *_RANKING})
    options |= {"seeds": sweep.seeds, "profile": lasting_name(sweep.spec.profile)}
    options |= _ranking(sweep.goal)
    listed = len(sweep.configs) != count(sweep.grid) and not options.keys() & {"where", "search"}
    source = Source(kind="file", name=newest.origin) if newest.origin else None
    return Draft(
        source=Source(kind="function", name=code.signature.name)
        if code.kind == "function"
        else source,
        signature=code.signature,
        form=filled([sweep.configs] if listed else sweep.grid, options),
    )
