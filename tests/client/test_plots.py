"""Figures, drawn from answers that are written here."""

import io
import itertools
import re
import sys
import warnings
from urllib.parse import parse_qs

import matplotlib
import pytest
from matplotlib.text import Text

from jupyter_gpufarm.client.plots.plotting import plot
from jupyter_gpufarm.errors import GpuFarmError, InvalidSweep
from tests.client.boards import board, mixed, rank

KINDS = ["leaderboard", "curves", "heatmap"]


def drawn(ranking, kind, metric=None, *, search=None, **settings):
    """Draw a sweep whose curves fall from 1 to each configuration's mean."""
    by_config = {each.config: each for each in ranking.ranks}

    def curve(config):
        values = [1, None, 0.5, by_config[config].mean]
        band = {"step": [0, 1, 2, 3], "n": [5, 5, 5, 3]}
        band |= dict.fromkeys(("mean", "low", "high"), values)
        return {"config": config, "label": "", "band": band, "seeds": {}}

    def get(path):
        route, _, query = path.partition("?")
        if route == "curves":
            asked = {name: value for name, [value] in parse_qs(query).items()}
            configs = map(int, asked["configs"].split(",")) if asked["metric"] in names else ()
            return {"metric": asked["metric"], "curves": list(map(curve, configs))}
        matrix = {"parameters": [], "values": [], "labels": [], "seeds": [0], "metrics": names}
        return {
            "summary": ranking.model_dump(),
            "status": {"metric": ranking.metric, "goal": ranking.goal, "search": search},
            "matrix": {**matrix, "reported": names, "states": ["d"] * len(by_config)},
        }[route]

    names, usual = [ranking.metric], {"top": None, "x": None, "y": None, "log": None, "width": 3.4}
    with warnings.catch_warnings(action="error"):  # such as that the layout has collapsed
        figure = plot(get, kind, metric, **usual | settings)
        figure.savefig(io.BytesIO(), format="png")
    return figure


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def grid(goal="maximize", **axes):
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    return board([rank(at, p, 0.9 - at / 1000, 0.01) for at, p in enumerate(points)], goal=goal)


def test_the_leaderboard_has_the_servers_order_intervals_and_marks():
    ranking = mixed()
    [axes] = drawn(ranking, "leaderboard").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "lr=0.01 width=64",
        "lr=0.01 width=256",
        "lr=0.001 width=256",
        "lr=0.001 width=64 (stopped)",
        "lr=0.1 width=64 (3/5)",
        "lr=0.1 width=256 (0/5)",
    ]
    scored, bars, points = ranking.ranks[:5], axes.lines[::2], axes.lines[1::2]
    assert [tuple(bar.get_xdata()) for bar in bars] == [(r.ci_low, r.ci_high) for r in scored]
    assert [point.get_xdata()[0] for point in points] == [each.mean for each in scored]
    assert [point.get_marker() for point in points] == list("*Dooo")
    assert [point.get_mfc() == "white" for point in points] == [False] * 3 + [True] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_goal_nothing_is_best(kind):
    assert "best" in words(drawn(mixed(), kind))
    assert not re.search("best|tied|†|better", words(drawn(mixed(goal=None), kind)))


@pytest.mark.parametrize("kind", KINDS)
def test_users_text_stays_text_and_their_settings_stay_theirs(kind):
    odd = r"_$\nosuch{$"
    ranking = grid(**{odd: [odd, "b\nc"], "$y^$": [odd, 2], "$z_$": [1, odd]})
    ranking.metric = odd
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(matplotlib.rcParams.copy())
        figure = drawn(ranking, kind)
        figure.savefig(pdf := io.BytesIO(), format="pdf")
        assert dict(matplotlib.rcParams.copy()) == before
    assert odd in words(figure)
    assert figure.canvas.manager is None  # pyplot does not know of it
    assert b"/Type3" not in pdf.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_many_configurations_fit_one_column_of_a_page(kind):
    optimizers = ["adam", "sgd", "rmsprop", "lion"]
    ranking = grid(
        learning_rate=range(30), weight_decay=range(4), optimizer=optimizers, depth=[1, 2, 3]
    )
    figure = drawn(ranking, kind)
    box = figure.get_tightbbox()
    assert 0 <= box.x0 < box.x1 <= 3.4
    assert 0 <= box.y0 < box.y1 <= figure.get_figheight() < 6
    assert ("Each cell has its best" if kind == "heatmap" else "of 1,440") in words(figure)


@pytest.mark.parametrize("kind", KINDS)
def test_mixed_revisions_and_folds_are_named(kind):
    ranks = [rank(at, {"lr": at}, 0.5, 0.1, revisions=[at + 1], repeats=5) for at in range(2)]
    ranks[1].ci_low = ranks[1].ci_high = None
    text = words(drawn(board(ranks, average_over=["fold"]), kind))
    assert "different revisions" in text
    assert "seeds" not in text


def test_the_scale_is_logarithmic_where_the_values_ask():
    wide = board([rank(0, {"lr": 1}, 0.001, 0.002), rank(1, {"lr": 2}, 5.0)], goal="minimize")
    assert drawn(wide, "leaderboard").axes[0].get_xscale() == "log"
    assert drawn(wide, "curves").axes[0].get_yscale() == "log"
    assert drawn(wide, "heatmap").axes[1].get_yscale() == "log"
    assert drawn(wide, "leaderboard", log=False).axes[0].get_xscale() == "linear"
    with pytest.raises(InvalidSweep, match="cannot show -1"):
        drawn(board([rank(0, {}, -1.0)]), "leaderboard", log=True)


def test_a_heatmap_puts_each_mean_in_its_cell_and_a_third_parameter_in_panels():
    axes, _ = drawn(mixed(), "heatmap").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0.001", "0.01", "0.1"]
    assert axes.collections[0].get_array().tolist() == [
        [0.8811, 0.9312, 0.9105],
        [0.9034, 0.9288, None],
    ]
    *panels, _ = drawn(grid(a=[1, 2], b=[1, 2, 3], c=[1, 2]), "heatmap", x="c", y="a").axes
    assert [panel.get_title() for panel in panels] == ["b=1", "b=2", "b=3"]
    with pytest.raises(InvalidSweep, match="with no goal"):
        drawn(grid(None, a=range(10), b=range(10), c=range(10)), "heatmap")


def test_a_search_is_drawn_as_points():
    ranks = [rank(at, {"lr": 0.3**at / 7, "act": "ab"[at % 2]}, 1 - at / 20) for at in range(12)]
    axes, _ = drawn(board(ranks), "heatmap", search={"method": "random"}).axes
    assert axes.get_xscale() == "log"
    assert {line.get_xdata()[0] for line in axes.lines} == {each.params["lr"] for each in ranks}


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("curve", {}, "Did you mean 'curves'"),
        ("curves", {"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ("curves", {"top": 25}, "from 1 to 24"),
        ("leaderboard", {"metric": ["a", "b"]}, "one metric"),
        ("leaderboard", {"x": "lr"}, "axes of a heatmap"),
        ("leaderboard", {"width": 800}, "inches"),
        ("heatmap", {"x": "epochs"}, "Choose from: lr, width"),
        ("heatmap", {"x": "lr", "y": "lr"}, "both 'lr'"),
    ],
)
def test_bad_input(kind, settings, cause):
    with pytest.raises(InvalidSweep, match=cause):
        drawn(mixed(), kind, **settings)


def test_without_results_or_matplotlib(monkeypatch):
    with pytest.raises(GpuFarmError, match="nothing to draw"):
        drawn(board([rank(0, {}, None)]), "leaderboard")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(GpuFarmError, match=r"jupyter-gpufarm\[plot\]"):
        drawn(mixed(), "leaderboard")
