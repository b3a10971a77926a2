"""What the results of a sweep allow one to say, and what its rules saved."""

from __future__ import annotations

from collections.abc import Iterator

from ..spec.api.views import Rank, SweepDetail
from .output import Paragraph
from .safe_text import command, counted


def standing(rank: Rank) -> str:
    return "stopped" if rank.stopped else {True: "tied", False: "worse", None: ""}[rank.tied]


def findings(detail: SweepDetail, unit: str) -> Iterator[Paragraph]:
    view, board = detail.sweep, detail.leaders
    shares = ", ".join(f"{part.name} {part.share:.0%}" for part in board.spread)
    lines = [board.verdict, shares and f"The spread comes from: {shares}.", board.spread_note]
    if text := " ".join(filter(None, lines)):
        yield Paragraph(text)
    if view.counts.stopped:
        saved = f", which saved about {view.saved_hours:.3g} {unit}" if view.saved_hours else ""
        yield Paragraph(
            f"{counted(view.counts.stopped, 'trial')} stopped{saved}. To run them after all:\n"
            f"  {command('resume', view.name, '--stopped')}"
        )
    if view.budget:
        hours = view.budget.max_gpu_hours
        yield Paragraph(f"Budget: {view.usage.held_hours:.3g} of {hours:g} {unit}")
