"""What stands in for a widget in a saved notebook, on nbviewer and in a PDF."""

import html
from collections.abc import Sequence

from ...spec.api.views import Overview, SweepDetail, SweepView
from ...spec.rank_text import plain_table
from ..progress import headline
from ..pruning import size_of


def of_sweep(detail: SweepDetail) -> dict[str, str]:
    view, leaders = detail.sweep, detail.leaders
    lines = [f"{view.name} was {view.state} when this was shown: {headline(view)}."]
    lines += (view.description or "").splitlines()
    lines += [f"Warning: {note.text}" for note in view.notes if note.level == "warning"]
    lines += [f"{group.count} failed: {group.message}" for group in view.failures]
    lines += filter(
        None, [leaders.verdict, *(r for r in leaders.remarks if f"Warning: {r}" not in lines)]
    )
    header, *rows = plain_table(leaders)
    if view.state == "running":
        lines += [f"gf.get({view.name!r}).summary() has the results as they are now."]
    return _text_and_html(lines, header, rows)


def of_gpus(overview: Overview) -> dict[str, str]:
    rows = [
        [
            f"{device.label}{' (whole)' * device.shared} {device.model or ''}".strip(),
            "n/a" if device.utilization is None else f"{device.utilization:.0f}%",
            "; ".join(
                [f"{t.sweep} {t.label} seed={t.seed}" for t in device.trials]
                + ["set aside"] * device.set_aside
            )
            or (f"in use by {device.taken_by}" if device.taken_by else "idle"),
        ]
        for device in overview.devices
    ]
    lines = [f"{len(rows) or 'No'} devices were held when this was shown."]
    return _text_and_html(lines, ["device", "utilization", "trial"], rows)


def of_list(views: Sequence[SweepView]) -> dict[str, str]:
    rows = [[view.name, view.state, headline(view), view.profile, size_of(view)] for view in views]
    lines = [] if rows else ["There are no sweeps yet."]
    return _text_and_html(lines, ["sweep", "state", "trials", "profile", "size"], rows)


def _text_and_html(lines: list[str], header: list[str], rows: list[list[str]]) -> dict[str, str]:
    table = [header, *rows] if rows else []
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    plain = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    markup = "".join(f"<p>{_escaped(line)}</p>" for line in lines)
    if rows:
        body = "".join(_row("td", row) for row in rows)
        markup += f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"
    return {"text/plain": "\n".join([*lines, *plain]), "text/html": markup}


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_escaped(cell)}</{tag}>' for cell in cells)}</tr>"


def _escaped(text: str) -> str:
    return html.escape(text).replace("$", "<span>$</span>")  # a pair would be typeset as maths
