"""Draws each configuration's mean and interval, in the order of the ranking."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...spec import rank_text
from ...spec.api.views import Leaderboard
from ...spec.rank_text import INCOMPLETE, STOPPED, TIED, Standing
from . import style

_BEST = {"marker": "*", "markersize": 8, "color": style.COLOURS[1]}
_TIED = {"marker": "D", "markersize": 3.5, "color": style.COLOURS[0]}
_PLAIN = {"marker": "o", "markersize": 4, "color": "#444444"}
_HOLLOW = {"markerfacecolor": "white"}


def draw(board: Leaderboard, *, top: int, log: bool | None, width: float) -> Figure:
    ranks, standings = board.ranks[:top], rank_text.standings(board)[:top]
    names, naming = _names(board, top, width * 0.5)
    means = [mean for rank in ranks if (mean := rank_text.mean_of(rank)) is not None]
    is_log = bool(means) and style.is_logarithmic(means, log)
    note, key = style.wrapped(_note(board, top) + naming, width - 0.2), _key(standings)
    title = style.metric_label(board, width * 0.55)
    row = max(map(style.height_of, names)) + 0.06
    height = row * max(len(ranks), 2) + style.height_of(note, title, *["key"] * len(key)) + 0.4
    with style.new_figure(width, height) as figure:
        axes = figure.add_subplot()
        if is_log:
            axes.set_xscale("log")
        else:
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
        for place, (rank, standing) in enumerate(zip(ranks, standings, strict=True)):
            look = _look(standing)
            if (mean := rank_text.mean_of(rank)) is None:
                at_edge = axes.get_yaxis_transform()
                axes.text(
                    0.03, place, "no result", transform=at_edge, va="center", size=style.SMALL
                )
                continue
            # On a logarithmic scale, an interval that reaches zero runs off the axes.
            if interval := rank_text.interval_of(rank):
                ends = {"marker": "|", "markersize": 4, "color": look["color"]}
                axes.plot(interval, [place, place], linewidth=1, **ends)
            axes.plot([mean], [place], linestyle="none", **look)
        axes.set_yticks(range(len(ranks)), names, **style.AS_TEXT)
        axes.set_ylim(len(ranks) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color="#dddddd", linewidth=0.5)
        axes.set_xlabel(title, **style.AS_TEXT)
        style.add_key(figure, key, note)
    return figure


def _names(board: Leaderboard, top: int, inches: float) -> tuple[list[str], str]:
    """Label the rows. If labels are long, keep only their values, and say so in a sentence."""
    labels, naming = style.labels(board)[:top], ""
    columns = rank_text.parameter_texts(board.ranks)
    if len(columns) > 1 and any("\n" in style.wrapped(label, inches) for label in labels):
        labels = [", ".join(row) for row in zip(*columns.values(), strict=True)][:top]
        naming = f" Each row gives {', '.join(columns)}."
    names = []
    for label, rank, standing in zip(labels, board.ranks, rank_text.standings(board), strict=False):
        names.append(style.named(label, style.caveats(rank, standing.mark), inches))
    return names, naming


def _look(standing: Standing) -> dict[str, Any]:
    look = _BEST if standing.is_best else _TIED if TIED in standing.mark else _PLAIN
    return look | _HOLLOW if {INCOMPLETE, STOPPED} & set(standing.mark) else look


def _key(standings: list[Standing]) -> list[tuple[Line2D, str]]:
    marks = rank_text.meanings("".join(standing.mark for standing in standings))
    entries: list[tuple[Any, str]] = [(_BEST, "best")] * any(each.is_best for each in standings)
    if TIED in marks:
        entries.append((_TIED, marks.pop(TIED)))
    if marks:
        entries.append((_PLAIN | _HOLLOW, ", or ".join(marks.values())))
    return [(Line2D([], [], linestyle="none", **look), words) for look, words in entries]


def _note(board: Leaderboard, top: int) -> str:
    if any(map(rank_text.interval_of, board.ranks)):
        sentences = [f"Mean and 95% interval over {style.averaging(board)}."]
    else:
        sentences = ["No configuration has the two results that an interval needs."]
    if len(board.ranks) > top:
        sentences.append(f"The first {top} of {len(board.ranks):,} configurations.")
    return " ".join(
        sentences + rank_text.best_epoch_note(board) + rank_text.revisions_note(board.ranks)
    )
