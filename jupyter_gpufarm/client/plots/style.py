"""What all figures share: their size, type, colours, scales and labels."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ...errors import InvalidSweep
from ...spec import rank_text
from ...spec.api.views import Leaderboard, Rank

# From the palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
AS_TEXT: dict[str, Any] = {"parse_math": False}  # for all that users wrote, which may hold a `$`
SMALL = 7  # points
LINE = 0.125  # inches that a line of small text takes
_CHARACTERS_PER_INCH = 17
_LOG_RATIO = 50
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.labelsize": 8,
    "axes.titlesize": SMALL,
    "legend.fontsize": SMALL,
    "legend.title_fontsize": SMALL,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.use_mathtext": True,
}
_BETTER = {"maximize": " (higher is better)", "minimize": " (lower is better)", None: ""}


class PrintFigure(Figure):
    """A Figure that pyplot does not know of, so it is freed and shown as any other value is."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Embed TrueType fonts. Publishers refuse the Type 3 fonts that are the default."""
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """Show in a notebook that has not used pyplot. After that, IPython draws figures."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Draw inside this. Of the user's own style, only the choice of fonts applies."""
    defaults = {
        name: value
        for name, value in matplotlib.rcParamsDefault.items()
        if not name.startswith(("backend", "font.", "interactive"))
    }
    with matplotlib.rc_context(defaults | _SETTINGS):
        figure = PrintFigure((width, height), dpi=200, layout="constrained")
        FigureCanvasAgg(figure)
        yield figure
        figure.draw_without_rendering()  # ticks are made now, and so get these settings


def is_logarithmic(numbers: Iterable[float], asked: bool | None = None) -> bool:
    """Say whether the numbers are all positive and span much, unless the user has chosen."""
    found = list(numbers)
    if asked and min(found) <= 0:
        raise InvalidSweep(f"A logarithmic scale cannot show {min(found):g}. Leave out log=True.")
    return 0 < _LOG_RATIO * min(found) <= max(found) if asked is None else asked


def wrapped(text: str, inches: float, most_lines: int | None = None) -> str:
    characters = max(8, int(inches * _CHARACTERS_PER_INCH))
    text = rank_text.printable(text)
    return textwrap.fill(
        text, characters, max_lines=most_lines, placeholder="…", break_on_hyphens=False
    )


def height_of(*texts: str) -> float:
    return LINE * sum(len(text.splitlines()) for text in texts)


def metric_label(board: Leaderboard, inches: float) -> str:
    return wrapped(f"{board.metric}{_BETTER[board.goal]}", inches * 0.85, 3)


def labels(board: Leaderboard) -> list[str]:
    """Name each configuration by the parameters that vary."""
    columns = rank_text.parameter_texts(board.ranks)
    return [
        " ".join(f"{name}={texts[at]}" for name, texts in columns.items() if name in rank.params)
        or rank.label
        for at, rank in enumerate(board.ranks)
    ]


def caveats(rank: Rank, mark: str) -> list[str]:
    """List what sets a configuration's result apart from those of the others."""
    found = ["stopped"] * (rank_text.STOPPED in mark)
    if rank_text.INCOMPLETE in mark:
        found.append(f"{rank.n}/{rank_text.planned(rank)}")
    if rank.revisions:
        found.append(f"rev.{'+'.join(map(str, rank.revisions))}")
    return found


def named(label: str, words: list[str], inches: float) -> str:
    """Put `words` in brackets after a label. A long label is cut short, but never they."""
    *lines, last = wrapped(label, inches, 4).split("\n")
    return "\n".join([*lines, wrapped(f"{last} ({', '.join(words)})" if words else last, inches)])


def averaging(board: Leaderboard) -> str:
    """Say what a mean is taken over, as in "5 seeds"."""
    count = max(map(rank_text.planned, board.ranks))
    return (
        "one seed"
        if count == 1 and not board.average_over
        else f"{count} {rank_text.repeats_of(board)}"
    )


def add_key(figure: Figure, entries: Sequence[tuple[Artist, str]], note: str) -> None:
    """Put a note and a legend below the axes."""
    # Set the texts afterwards, since a legend drops a label that starts with an underscore.
    legend = figure.legend(
        [handle for handle, _ in entries],
        [""] * len(entries),
        loc="outside lower left",
        title=note,
        alignment="left",
        frameon=False,
        borderpad=0,
        borderaxespad=0.4,
        labelspacing=0.3,
        handlelength=3,
    )
    legend.get_title().set(**AS_TEXT)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, **AS_TEXT)
