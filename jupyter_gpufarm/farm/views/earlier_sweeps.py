"""Finds the earlier sweeps of the code that a form is about, and what they tell of it."""

from dataclasses import dataclass

from ...core.statistics.ranking import metric_names
from ...errors import GpuFarmError
from ...spec.api.launcher_models import Advice, AdviceRequest
from ...spec.api.views import SweepView
from ...spec.code import Signature
from ...spec.directions import guess_direction
from ...spec.planning.doubts import metric_doubt, value_doubts
from ..farm import Farm

_MOST_READ = 12  # of the newest sweeps whose code has the same name; each is loaded once


@dataclass(frozen=True)
class Earlier:
    """A sweep of the same code, and the metrics that its trials gave."""

    view: SweepView
    metrics: list[str]


class EarlierSweeps:
    """Remembers what it has read of each sweep, since the form asks at every edit."""

    def __init__(self, farm: Farm) -> None:
        self._farm = farm
        self._read: dict[str, tuple[object, str | None, list[str]]] = {}

    async def of(self, signature: Signature) -> list[Earlier]:
        """List them, newest first. A signature that names no place matches by its name alone."""
        views = [v for v in await self._farm.sweeps(fresh=False) if v.code == signature.name]
        found = []
        for view in views[:_MOST_READ]:
            version = (view.created, view.revisions, view.metric, view.counts.done > 0)
            if view.name not in self._read or self._read[view.name][0] != version:
                try:
                    sweep = (await self._farm.entry(view.name)).sweep
                except (GpuFarmError, OSError):  # deleted or damaged, which the list of sweeps says
                    continue
                place = sweep.spec.origin or sweep.revisions[-1].code.signature.defined_in
                self._read[view.name] = version, place, metric_names(sweep)
            _, place, metrics = self._read[view.name]
            if signature.defined_in in (None, place):
                found.append(Earlier(view, metrics))
        return found


def advice(request: AdviceRequest, earlier: list[Earlier]) -> Advice:
    """Suggest metrics and a direction, and point out likely typing errors."""
    ranked = [each.view for each in earlier if each.view.metric in each.metrics]
    given = [name for each in earlier for name in each.metrics]
    names = [*(str(view.metric) for view in ranked), *request.in_code, *given]
    found = Advice(
        metrics=list(dict.fromkeys(names)),
        doubts=value_doubts(request.signature, request.grid),
    )
    if doubt := metric_doubt(request.metric, found.metrics):
        found.doubts["metric"] = doubt
    if same := next((view for view in ranked if view.metric == request.metric), None):
        found.direction, found.direction_from = same.goal, same.name
    elif request.metric:
        found.direction = guess_direction(request.metric)
    return found
