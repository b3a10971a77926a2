"""Writes leaderboards as one LaTeX or Markdown table, with a column for each one's metric."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InvalidSweep
from ..spec import rank_text
from ..spec.api.views import Leaderboard, Rank
from ..spec.rank_text import ABSENT, INCOMPLETE, STOPPED, TIED, Standing, exponent, printable

_ARROWS = {"maximize": " ↑", "minimize": " ↓", None: ""}
_TEX_SIGNS = {TIED: r"\dagger", INCOMPLETE: r"\ddagger", STOPPED: r"\S", "±": r"\pm"}
_TEX_SIGNS |= {"↑": r"\uparrow", "↓": r"\downarrow"}
_TEX = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*`"},  # a row's first `[` or `*` would belong to `\\`
    **{char: f"${sign}$" for char, sign in _TEX_SIGNS.items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class _Score(NamedTuple):
    """A mean and its interval as text. Both are to be multiplied by ten to the `power`."""

    mean: str
    half: str | None
    power: int
    standing: Standing


@dataclass(frozen=True)
class _Table:
    """What both formats show, with nothing escaped yet."""

    headers: list[str]
    rows: list[Sequence[str | _Score]]
    names: int  # how many columns say what a row is; the others hold figures
    caption: str
    remarks: list[str]  # for the author, so they become comments


def latex(boards: Sequence[Leaderboard]) -> str:
    table = _table(boards)

    def line(cells: Sequence[str | _Score]) -> str:
        texts = (_tex(cell) if isinstance(cell, str) else _tex_score(cell) for cell in cells)
        return f"    {' & '.join(texts)} \\\\"

    lines = [
        r"% Needs \usepackage{booktabs}.",
        *(f"% {printable(remark)}" for remark in table.remarks),
        r"\begin{table}",
        r"  \centering",
        f"  \\caption{{{_tex(table.caption)}}}",
        f"  \\begin{{tabular}}{{{('l' * table.names).ljust(len(table.headers), 'r')}}}",
        r"    \toprule",
        line(table.headers),
        r"    \midrule",
        *map(line, table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown(boards: Sequence[Leaderboard]) -> str:
    table = _table(boards)
    rows = [
        [_markdown(cell) if isinstance(cell, str) else _markdown_score(cell) for cell in row]
        for row in (table.headers, *table.rows)
    ]
    rows.insert(1, [":--" if at < table.names else "--:" for at in range(len(table.headers))])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    comments = [
        f"<!-- {printable(remark).translate(str.maketrans(_ENTITIES))} -->"
        for remark in table.remarks
    ]
    return "\n".join([*lines, "", _markdown(table.caption), *comments]) + "\n"


WRITERS: dict[str, Callable[[Sequence[Leaderboard]], str]] = {"latex": latex, "markdown": markdown}


def _table(boards: Sequence[Leaderboard]) -> _Table:
    """Join the boards on their configurations, in the order of the first."""
    if not any(rank.n for board in boards for rank in board.ranks):
        raise InvalidSweep("No trial has given a finite result yet, so there is no table to write.")
    ranks = boards[0].ranks
    names = list(rank_text.parameter_texts(ranks).items())
    if any(rank.sweep for rank in ranks):
        names.insert(0, ("sweep", [rank.sweep or ABSENT for rank in ranks]))
    names = names or [("configuration", [rank.label for rank in ranks])]
    figures: list[tuple[str, Sequence[str | _Score]]] = [
        (f"{board.metric}{_ARROWS[board.goal]}", _scores(board, ranks)) for board in boards
    ]
    figures.append(("n", _counts(boards)))
    if any(rank.revisions for rank in ranks):
        revisions = [", ".join(map(str, rank.revisions)) or ABSENT for rank in ranks]
        figures.append(("revision", revisions))
    headers, columns = zip(*names, *figures, strict=True)
    remarks = dict.fromkeys(remark for board in boards for remark in board.remarks)
    rows = zip(*columns, strict=True)
    return _Table(list(headers), list(rows), len(names), _caption(boards), list(remarks))


def _key(rank: Rank) -> tuple[str | None, int]:
    return rank.sweep, rank.config


def _scores(board: Leaderboard, rows: list[Rank]) -> list[str | _Score]:
    places = rank_text.decimals(board.ranks)
    found = zip(board.ranks, rank_text.standings(board), strict=True)
    cells = {_key(rank): _score(rank, standing, places) for rank, standing in found}
    return [cells.get(_key(row), ABSENT) for row in rows]


def _score(rank: Rank, standing: Standing, places: int) -> str | _Score:
    mean, half = rank_text.mean_of(rank), rank_text.half_width(rank)
    if mean is None:
        return f"{ABSENT}{standing.mark}"
    power = exponent(max(abs(mean), half or 0))
    if power >= 6 or (-300 < power < -3 and places > 6):
        # A run that diverged must not get the digits that the others need.
        places = max(1, min(places + power, 1 - exponent(half) + power if half else 6))
    else:
        power, places = 0, max(places, 0)
    mean_text, half_text = (f"{each / 10.0**power:z.{places}f}" for each in (mean, half or 0))
    return _Score(mean_text, None if half is None else half_text, power, standing)


def _counts(boards: Sequence[Leaderboard]) -> list[str]:
    """Write `5`, or `3/5` for an incomplete row. Where the metrics differ, write each one's."""

    def count(rank: Rank) -> str:
        planned = rank_text.planned(rank)
        return str(planned) if rank.n == planned else f"{rank.n}/{planned}"

    by_board = [{_key(rank): count(rank) for rank in board.ranks} for board in boards]
    rows = ([each.get(_key(rank), ABSENT) for each in by_board] for rank in boards[0].ranks)
    return [", ".join(row) if len(set(row)) > 1 else row[0] for row in rows]


def _caption(boards: Sequence[Leaderboard]) -> str:
    ranks = [rank for board in boards for rank in board.ranks]
    standings = [standing for board in boards for standing in rank_text.standings(board)]
    interval = " ± 95% confidence interval" * any(map(rank_text.interval_of, ranks))
    sentences = [f"Mean{interval} over n {rank_text.repeats_of(boards[0])}."]
    if any(standing.is_best for standing in standings):
        sentences.append("The best is in bold.")
    marks = rank_text.meanings("".join(standing.mark for standing in standings))
    sentences += [f"{mark} {words.capitalize()}." for mark, words in marks.items()]
    sentences += rank_text.best_epoch_note(boards[0])
    if not any("revisions" in (board.verdict or "") for board in boards):
        sentences += rank_text.revisions_note(ranks)
    for board in [board for board in boards if board.goal] or boards[:1]:
        if board.verdict:
            sentences.append(f"{board.metric}: " * (len(boards) > 1) + board.verdict)
    return " ".join(sentences)


def _tex(text: str) -> str:
    escaped = printable(text).translate(str.maketrans(_TEX))
    return re.sub("-(?=-)", "-{}", escaped).replace(ABSENT, "--")  # TeX joins `--` into a dash


def _tex_score(score: _Score) -> str:
    text = score.mean if score.half is None else rf"{score.mean} \pm {score.half}"
    if score.power:
        text = rf"{text if score.half is None else f'({text})'} \times 10^{{{score.power}}}"
    text = rf"\textbf{{\boldmath${text}$}}" if score.standing.is_best else f"${text}$"
    marks = "".join(_TEX_SIGNS[mark] for mark in score.standing.mark)
    return rf"{text}\rlap{{$^{{{marks}}}$}}" if marks else text  # \rlap keeps the digits in line


def _markdown(text: str) -> str:
    """An underscore inside a word means nothing to Markdown, so `val_loss` stays readable."""
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return text.translate(str.maketrans(_ENTITIES))


def _markdown_score(score: _Score) -> str:
    text = score.mean if score.half is None else f"{score.mean} ± {score.half}"
    if score.power:
        text = f"{text if score.half is None else f'({text})'}e{score.power}"
    return (f"**{text}**" if score.standing.is_best else text) + f" {score.standing.mark}".rstrip()
