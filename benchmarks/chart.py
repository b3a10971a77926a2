"""The comparison with the peers, as two bar charts."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .table import in_words
from .targets import EMPTY, TRAINING, Line

_OURS, _PEER = "#1976d2", "#b0b0b0"


def draw(medians: dict[str, float], file: Path) -> None:
    """Draw the chart into `file`, or remove that if none of its figures was measured."""
    file.unlink(missing_ok=True)
    panels = [
        (title, bars, scale)
        for title, lines, scale in (
            ("An empty trial (logarithmic)", EMPTY, "log"),
            ("32 trials that import PyTorch and sleep 2 s", TRAINING, "linear"),
        )
        if (bars := [(line, medians[line.figure]) for line in lines if line.figure in medians])
    ]
    if not panels:
        return
    heights = [len(bars) + 1 for _, bars, _ in panels]
    figure = Figure(figsize=(9, 0.36 * sum(heights) + 0.6), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        _panel(axes, *panel)
    figure.savefig(file, dpi=110)


def _panel(axes: Axes, title: str, bars: list[tuple[Line, float]], scale: str) -> None:
    names, values = [line.work.replace("`", "") for line, _ in bars], [value for _, value in bars]
    colors = [_OURS if name.startswith("jupyter-gpufarm") else _PEER for name in names]
    drawn = axes.barh(names, values, color=colors)
    axes.bar_label(drawn, [in_words(value, "time") for value in values], padding=4)
    axes.set_title(title, loc="left")
    axes.set_xscale(scale)
    limits = (min(values) / 3, max(values) * 3) if scale == "log" else (0, max(values) * 1.12)
    axes.set_xlim(*limits)
    axes.set_xlabel("seconds")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
