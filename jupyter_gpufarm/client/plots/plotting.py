"""`Sweep.plot`: checks what was asked for, fetches the server's answers and has them drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from ...errors import GpuFarmError, InvalidSweep, suggest
from ...spec import rank_text
from ...spec.api.chart_models import Curves, Matrix
from ...spec.api.views import Leaderboard

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Get = Callable[[str], Any]  # fetches a route of the sweep
_KINDS = ("leaderboard", "curves", "heatmap")
_MOST = {"leaderboard": 200, "curves": 24}
_WIDTHS = 2, 40  # inches


def plot(
    get: Get,
    kind: str,
    metric: str | None,
    *,
    top: int | None,
    x: str | None,
    y: str | None,
    log: bool | None,
    width: float,
) -> Figure:
    _check(kind, metric, top, x or y, width)
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise GpuFarmError('Figures need matplotlib: pip install "jupyter-gpufarm[plot]"') from None
    from . import curves, heatmap, leaderboard

    if kind == "curves":
        return curves.draw(*_curves(get, metric, top or 6), log=log, width=width)
    board = _board(get, metric)
    if all(rank_text.mean_of(rank) is None for rank in board.ranks):
        what = board.metric or "result"
        raise GpuFarmError(f"No trial has given a finite {what} yet, so there is nothing to draw.")
    if kind == "leaderboard":
        return leaderboard.draw(board, top=top or 20, log=log, width=width)
    status = get("status")
    return heatmap.draw(
        board,
        x=x,
        y=y,
        is_search=status["search"] is not None,
        ranked_by=status["metric"] if status["goal"] else None,
        log=log,
        width=width,
    )


def _check(kind: object, metric: object, top: object, axis: str | None, width: object) -> None:
    if not isinstance(kind, str) or kind not in _KINDS:
        raise InvalidSweep(
            f"There is no plot {kind!r}.{suggest(str(kind), _KINDS)} The kinds are "
            f"{', '.join(_KINDS)}; the metric comes second."
        )
    if not isinstance(metric, str | None):
        raise InvalidSweep(f"A figure shows one metric, so give its name, not {metric!r}.")
    if top is not None and kind == "heatmap":
        raise InvalidSweep("A heatmap shows all configurations, so leave out `top`.")
    if top is not None and not (isinstance(top, int) and 1 <= top <= _MOST[kind]):
        raise InvalidSweep(f"`top` is a whole number from 1 to {_MOST[kind]}, not {top!r}.")
    if axis is not None and kind != "heatmap":
        raise InvalidSweep('`x` and `y` are the axes of a heatmap: plot("heatmap", x=...).')
    if not (isinstance(width, int | float) and _WIDTHS[0] <= width <= _WIDTHS[1]):
        raise InvalidSweep("`width` is in inches, from {} to {}, not {!r}.".format(*_WIDTHS, width))


def _board(get: Get, metric: str | None) -> Leaderboard:
    return Leaderboard.model_validate(get(f"summary?{urlencode({'metric': metric or ''})}"))


def _curves(get: Get, metric: str | None, top: int) -> tuple[Curves, Leaderboard]:
    """Fetch the curves of the first configurations that have begun, and their ranking."""
    matrix, status = Matrix.model_validate(get("matrix")), get("status")
    ranking = status["metric"] if status["goal"] else None
    if metric is None and not matrix.reported:
        raise InvalidSweep(
            "No trial has reported a curve. Call gf.report(loss=..., step=epoch) while training, "
            'or draw the "leaderboard".'
        )
    metric = metric or (ranking if ranking in matrix.reported else matrix.reported[0])
    # With no goal, any metric gives the order of the grid.
    board = _board(
        get, ranking or (metric if metric in matrix.metrics else next(iter(matrix.metrics), None))
    )
    begun = {at for at, states in enumerate(matrix.states) if set(states) != {"q"}}
    configs = [rank.config for rank in board.ranks if begun & {rank.config, *rank.configs}][:top]
    query = urlencode({"metric": metric, "configs": ",".join(map(str, configs))})
    found = Curves.model_validate(get(f"curves?{query}"))
    if not any(mean is not None for curve in found.curves for mean in curve.band.mean):
        nearest = suggest(metric, set(matrix.reported) - {metric})
        raise InvalidSweep(
            f"There is no curve of '{metric}' with a finite value.{nearest} "
            f"Trials reported: {', '.join(matrix.reported) or 'nothing'}.",
            "metric",
        )
    return found, board
