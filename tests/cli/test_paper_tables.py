"""LaTeX and Markdown tables, from leaderboards that are written here."""

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from jupyter_gpufarm.cli.paper_tables import latex, markdown
from jupyter_gpufarm.errors import InvalidSweep
from tests.client.boards import board, mixed, rank


def page(*boards):
    return BeautifulSoup(MarkdownIt().enable("table").render(markdown(boards)), "html.parser")


def rows(*boards):
    return [[cell.text for cell in row(["th", "td"])] for row in page(*boards)("tr")]


def test_a_second_metric_is_joined_by_configuration_and_has_no_best():
    bias = mixed(metric="bias", goal=None)
    bias.ranks = [
        rank(each.config, each.params, each.config - 2.0, 0.5) for each in bias.ranks[::-1]
    ]
    assert rows(mixed(), bias) == [
        ["lr", "width", "accuracy ↑", "bias", "n"],
        ["0.01", "64", "0.9312 ± 0.0041", "0.00 ± 0.50", "5"],
        ["0.01", "256", "0.9288 ± 0.0063 †", "1.00 ± 0.50", "5"],
        ["0.001", "256", "0.9034 ± 0.0052", "-1.00 ± 0.50", "5"],
        ["0.001", "64", "0.8811 ± 0.0110 §", "-2.00 ± 0.50", "3/5, 5"],
        ["0.1", "64", "0.9105 ± 0.0210 ‡", "2.00 ± 0.50", "3/5, 5"],
        ["0.1", "256", "\N{EN DASH}‡", "3.00 ± 0.50", "0/5, 5"],
    ]
    assert [each.text for each in page(mixed(), bias)("strong")] == ["0.9312 ± 0.0041"]
    assert mixed().verdict in page(mixed(), bias).p.text


def test_latex_marks_the_best_only_with_a_goal():
    text = latex([mixed(remarks=["Look\nfurther."])])
    assert r"0.01 & 64 & \textbf{\boldmath$0.9312 \pm 0.0041$} & 5 \\" in text
    assert r"$0.9288 \pm 0.0063$\rlap{$^{\dagger}$}" in text
    assert "% Look\\nfurther.\n" in text
    assert text.isascii()
    plain = latex([mixed(goal=None)])
    assert r"\textbf" not in plain
    assert r"\dagger" not in plain


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ([(1234.56, 120), (1000.0, 95)], ["1235 ± 120", "1000 ± 95"]),
        ([(0.91234,), (0.91231,), (0.5,)], ["0.91234", "0.91231", "0.50000"]),
        ([(0.91204, 0.03), (0.9117, 0.02)], ["0.9120 ± 0.0300", "0.9117 ± 0.0200"]),
        ([(3.0,), (12.0,)], ["3", "12"]),
        ([(0.3, 1e-16), (-1e-9, 0.12)], ["0.30 ± 0.00", "0.00 ± 0.12"]),
        ([(1.23e-7, 4e-9), (2.5e-6, 4e-7)], ["(1.230 ± 0.040)e-7", "(2.50 ± 0.40)e-6"]),
        ([(0.25, 0.03), (3.21e30, 6e30)], ["0.250 ± 0.030", "(3.2 ± 6.0)e30"]),
    ],
)
def test_digits_follow_the_intervals_and_the_differences(figures, expected):
    ranks = [rank(at, {"x": at}, *each) for at, each in enumerate(figures)]
    assert [row[1] for row in rows(board(ranks))[1:]] == expected


def test_users_text_stays_text():
    odd = ["[a](b) <i>c</i> &lt;", r"*a* _b_ `c` \| $d$", r"50% #1 {\input x} ~^ --y"]
    ranking = board([rank(at, {"a_b": text}, 1.0) for at, text in enumerate(odd)], metric="x|y_")
    assert [row[0] for row in rows(ranking)] == ["a_b", *odd]
    assert rows(ranking)[0][1] == "x|y_ ↑"
    text = latex([ranking])
    assert r"a\_b & x\textbar{}y\_ $\uparrow$ & n" in text
    assert r"{[}a{]}(b) \textless{}i\textgreater{}c" in text
    assert r"50\% \#1 \{\textbackslash{}input x\} \textasciitilde{}\textasciicircum{} -{}-y" in text


def test_a_comparison_names_sweeps_revisions_and_repeats():
    ranks = [
        rank(0, {"lr": 0.1}, 0.8, 0.01, sweep="today", revisions=[1, 2], repeats=5),
        rank(0, {}, 0.7, 0.01, sweep="baseline", repeats=6),
    ]
    ranking = board(ranks, average_over=["fold"])
    assert rows(ranking)[1:] == [
        ["today", "0.1", "0.800 ± 0.010", "5", "1, 2"],
        ["baseline", "\N{EN DASH}", "0.700 ± 0.010 ‡", "5/6", "\N{EN DASH}"],
    ]
    assert "over n values of fold" in page(ranking).p.text
    assert "different revisions" in page(ranking).p.text


def test_no_result_is_no_table():
    with pytest.raises(InvalidSweep, match="No trial"):
        latex([board([rank(0, {}, None)])])
