"""Draws the means over two parameters: cells for a grid, and points for a search."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ...errors import InvalidSweep, suggest
from ...remote import values
from ...spec import rank_text
from ...spec.api.views import Leaderboard
from ...spec.rank_text import Standing
from . import style

_COLOURS = matplotlib.colormaps["cividis"]  # it grows lighter evenly, so it reads the same in grey
_MOST_PANELS = 9
_BESIDE = 1.3  # inches of the width that go to labels and the colour bar
_CHARACTER = 0.062  # inches that a small digit takes


@dataclass(frozen=True)
class _Parameter:
    """One side of the map."""

    name: str
    ticks: list[str]  # its values, in order
    places: list[int]  # of each rank's value among `ticks`
    numbers: list[float] | None  # each rank's value, if all are numbers


class _Cell(NamedTuple):
    """One configuration. `at` is its place in the ranking."""

    at: int
    mean: float | None
    standing: Standing


def draw(
    board: Leaderboard,
    *,
    x: str | None,
    y: str | None,
    is_search: bool,
    ranked_by: str | None,
    log: bool | None,
    width: float,
) -> Figure:
    """`ranked_by` is the metric of the sweep's goal, which orders `board` whatever that shows."""
    texts = rank_text.parameter_texts(board.ranks)
    across, up = (_parameter(board, name, texts) for name in _choose(board, texts, x, y))
    others = {name: each for name, each in texts.items() if name not in (across.name, up.name)}
    standings = enumerate(zip(board.ranks, rank_text.standings(board), strict=True))
    cells = [_Cell(at, rank_text.mean_of(rank), standing) for at, (rank, standing) in standings]
    notes = [f"Mean over {style.averaging(board)}."]
    if is_search:
        panels = {"": cells}
        notes += [f"The points also differ in {', '.join(others)}."] * bool(others)
    elif len(panels := _panels(board, cells, across, up, others)) > _MOST_PANELS:
        if ranked_by is None:
            raise InvalidSweep(
                f"The values of {', '.join(others)} would need {len(panels)} maps, and with no "
                "goal there is no best to show for each cell. Set one with rank(maximize=...)."
            )
        firsts = {(across.places[cell.at], up.places[cell.at]): cell for cell in reversed(cells)}
        panels = {"": list(firsts.values())}
        notes.append(f"Each cell has its best {' and '.join(others)}, by {ranked_by}.")
    shown = [cell for panel in panels.values() for cell in panel]
    notes += (
        _marks(shown, is_search)
        + rank_text.best_epoch_note(board)
        + rank_text.revisions_note(board.ranks)
    )
    note = style.wrapped(" ".join(notes), width - 0.2)
    scale = _scale([cell.mean for cell in shown if cell.mean is not None], log)

    columns = min(len(panels), max(1, int((width - _BESIDE) / (0.42 * len(across.ticks)))))
    rows, inches = math.ceil(len(panels) / columns), (width - _BESIDE) / columns
    titles = [style.wrapped(title, inches, 4) for title in panels]
    tall = min(width * 0.6, 3) if is_search else min(0.27 * len(up.ticks), 3)
    height = max(rows * (tall + max(map(style.height_of, titles)) + 0.1), 1.2)
    with style.new_figure(width, height + style.height_of(note) + 0.6) as figure:
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes in grid[len(panels) :]:
            axes.remove()
        for index, (axes, title, panel) in enumerate(
            zip(grid, titles, panels.values(), strict=False)
        ):
            if is_search:
                _points(axes, panel, across, up, scale, (inches, tall))
            else:
                _cells(axes, panel, across, up, scale, (inches, tall), _digits(board))
            axes.set_title(title, pad=3, **style.AS_TEXT)
            if index + columns >= len(panels):
                axes.set_xlabel(style.wrapped(across.name, inches, 2), **style.AS_TEXT)
            else:
                axes.tick_params(labelbottom=False)
            if index % columns == 0:
                axes.set_ylabel(style.wrapped(up.name, max(tall, 1), 2), **style.AS_TEXT)
            else:
                axes.tick_params(labelleft=False)
        bar = figure.colorbar(
            ScalarMappable(scale, _COLOURS),
            ax=list(grid[: len(panels)]),
            aspect=12 * height,
            pad=0.03,
        )
        bar.set_label(style.metric_label(board, height), **style.AS_TEXT)
        style.add_key(figure, [], note)
    return figure


def _choose(
    board: Leaderboard, texts: dict[str, list[str]], x: str | None, y: str | None
) -> tuple[str, str]:
    """Take the parameters with the most values. With only one, `y` has the empty name."""
    if not texts:
        raise InvalidSweep('No parameter varies, so there is no heatmap. Draw the "leaderboard".')
    for name in (x, y):
        if name in board.average_over:
            raise InvalidSweep(f"'{name}' is averaged over. Choose from: {', '.join(texts)}.")
        if name is not None and name not in texts:
            raise InvalidSweep(
                f"No parameter '{name}' varies.{suggest(str(name), texts)} "
                f"Choose from: {', '.join(texts)}."
            )
    if x is not None and x == y:
        raise InvalidSweep(f"`x` and `y` are both '{x}'. Name two parameters.")
    rest = iter(sorted((n for n in texts if n not in (x, y)), key=lambda n: -len(set(texts[n]))))
    return x or next(rest, ""), y or next(rest, "")


def _parameter(board: Leaderboard, name: str, texts: dict[str, list[str]]) -> _Parameter:
    """Order numbers by size, and other values as the grid has them."""
    own = texts.get(name, [""] * len(board.ranks))
    found = [values.decode(rank.params.get(name)) for rank in board.ranks]
    is_number = [type(value) in (int, float) and math.isfinite(value) for value in found]

    def order(at: int) -> tuple[bool, float]:
        return not is_number[at], found[at] if is_number[at] else board.ranks[at].config

    ticks = list(dict.fromkeys(own[at] for at in sorted(range(len(own)), key=order)))
    place_of = {tick: place for place, tick in enumerate(ticks)}
    return _Parameter(name, ticks, [place_of[t] for t in own], found if all(is_number) else None)


def _panels(
    board: Leaderboard,
    cells: list[_Cell],
    across: _Parameter,
    up: _Parameter,
    others: dict[str, list[str]],
) -> dict[str, list[_Cell]]:
    """Make a panel for each value of the other parameters, if cells would else collide."""
    if len(set(zip(across.places, up.places, strict=True))) == len(cells):
        return {"": cells}
    panels: dict[str, list[_Cell]] = {}
    for cell in sorted(cells, key=lambda cell: board.ranks[cell.at].config):
        title = " ".join(f"{name}={texts[cell.at]}" for name, texts in others.items())
        panels.setdefault(title, []).append(cell)
    return panels


def _marks(cells: list[_Cell], is_search: bool) -> list[str]:
    sentences = []
    if any(cell.standing.is_best for cell in cells):
        sentences.append("The star is the best." if is_search else "The best is framed.")
    marks = rank_text.meanings("".join(c.standing.mark for c in cells if c.mean is not None))
    sentences += [f"{mark}{words.capitalize()}." for mark, words in marks.items()]
    return sentences + ["\N{MULTIPLICATION SIGN}No result."] * any(c.mean is None for c in cells)


def _scale(means: list[float], log: bool | None) -> Normalize:
    kind = LogNorm if style.is_logarithmic(means, log) else Normalize
    low, high = min(means), max(means)
    margin = 0 if low < high else abs(low) / 10 or 1
    return kind(low - margin, high + margin)


def _digits(board: Leaderboard) -> list[str]:
    """Write each mean as the tables do, or in three digits if that would be long."""
    places = max(rank_text.decimals(board.ranks), 0)
    means = [rank.mean or 0 for rank in board.ranks]
    return [text if len(text := f"{mean:z.{places}f}") < 8 else f"{mean:.3g}" for mean in means]


def _cells(
    axes: Axes,
    cells: list[_Cell],
    across: _Parameter,
    up: _Parameter,
    scale: Normalize,
    inches: tuple[float, float],
    digits: list[str],
) -> None:
    means = np.full((len(up.ticks), len(across.ticks)), np.nan)
    longest = max(len(digits[cell.at] + cell.standing.mark) for cell in cells)
    is_tall = inches[1] / len(up.ticks) >= style.LINE
    has_room = is_tall and inches[0] / len(across.ticks) >= _CHARACTER * longest
    for cell in cells:
        column, row = across.places[cell.at], up.places[cell.at]
        text, ink = "\N{MULTIPLICATION SIGN}", "black"
        if cell.mean is not None:
            means[row, column] = cell.mean
            text = digits[cell.at] * has_room + cell.standing.mark
            ink = "black" if scale(cell.mean) > 0.5 else "white"
        if text:
            look: dict[str, Any] = {"color": ink, "size": style.SMALL, "in_layout": False}
            weight = "bold" if cell.standing.is_best else "normal"
            axes.text(column, row, text, ha="center", va="center", weight=weight, **look)
        if cell.standing.is_best:
            corner = column - 0.46, row - 0.44
            axes.add_patch(Rectangle(corner, 0.92, 0.88, fill=False, color=ink, linewidth=1.2))
    edges = (np.arange(len(side.ticks) + 1) - 0.5 for side in (across, up))
    axes.pcolormesh(*edges, means, norm=scale, cmap=_COLOURS, zorder=0)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    _name_ticks(axes.xaxis, across, inches[0])
    _name_ticks(axes.yaxis, up, inches[1])


def _points(
    axes: Axes,
    cells: list[_Cell],
    across: _Parameter,
    up: _Parameter,
    scale: Normalize,
    inches: tuple[float, float],
) -> None:
    sides = (axes.xaxis, across, axes.set_xscale), (axes.yaxis, up, axes.set_yscale)
    places: list[Any] = []
    for (axis, side, set_scale), length in zip(sides, inches, strict=True):
        if side.numbers and len(side.ticks) > 5:
            set_scale("log" if style.is_logarithmic(side.numbers) else "linear")
            places.append(side.numbers)
        else:
            _name_ticks(axis, side, length)
            places.append(side.places)
    for cell in reversed(cells):  # the best is drawn last, and so on top
        point = places[0][cell.at], places[1][cell.at]
        if cell.mean is None:
            axes.plot(*point, marker="x", markersize=4, color="black")
            continue
        marker, size = ("*", 11) if cell.standing.is_best else ("o", 5)
        fill = _COLOURS(scale(cell.mean))
        axes.plot(*point, marker=marker, markersize=size, color=fill, mec="black", mew=0.4)
        if mark := cell.standing.mark:
            axes.annotate(mark, point, (3, 1), textcoords="offset points", size=style.SMALL)
    axes.margins(0.08)


def _name_ticks(axis: Axis, side: _Parameter, inches: float) -> None:
    """Label as many values as fit. Turn those along the bottom if they would touch."""
    stride = math.ceil(len(side.ticks) * style.LINE * 1.2 / max(inches, style.LINE * 1.2) - 1e-9)
    names = [style.wrapped(tick, 0.9, 2) for tick in side.ticks[::stride]]
    longest = max(len(line) for name in names for line in name.split("\n"))
    is_tight = isinstance(axis, XAxis) and (longest + 1) * _CHARACTER * len(names) > inches
    turned: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(
        range(0, len(side.ticks), stride), names, **style.AS_TEXT, **(turned if is_tight else {})
    )
