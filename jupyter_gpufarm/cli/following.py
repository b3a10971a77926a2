"""Showing a sweep, once or until it is no longer running."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ..client.progress import Progress
from ..client.sweep import Sweep
from ..spec.api.views import SweepDetail
from . import panels
from .output import Paragraph, picture, print_blocks, print_json, sweep_json
from .safe_text import FAILED, INTERRUPTED, command, prose, say

_PERIOD = 0.5

Draw = Callable[[SweepDetail, list[Paragraph]], None]  # how it stands, and the new notes


def show(sweep: Sweep, as_json: bool) -> None:
    _print(sweep._detail(), as_json, with_notes=True)


def follow(sweep: Sweep, as_json: bool) -> int:
    """Show the sweep until it stops running, and return the exit status."""
    said: set[str] = set()
    pause = 0.05
    try:
        console = Console(stderr=True)
        redraws = sys.stderr.isatty() and not console.is_dumb_terminal
        with _redrawn(console) if redraws else _in_lines() as draw:
            while True:
                detail = sweep._detail()
                draw(detail, panels.notes(n for n in detail.sweep.notes if n.text not in said))
                said.update(note.text for note in detail.sweep.notes)
                if detail.sweep.state != "running":
                    break
                time.sleep(pause := min(pause * 1.3, _PERIOD))
    except KeyboardInterrupt:
        return goes_on(sweep.name)
    _print(detail, as_json, with_notes=False)
    view = detail.sweep
    whole = view.counts.done + view.counts.stopped == view.counts.total
    if view.state == "paused":
        more = ["--max-gpu-hours", "HOURS"] if view.budget and view.budget.spent else []
        say(f"\nTo go on: {command('resume', view.name, *more)}")
    if whole and view.metric and not any(rank.n for rank in detail.leaders.ranks):
        sweep._leaderboard()  # raises if no trial gave the metric that ranks
    return 0 if whole else FAILED


def goes_on(name: str) -> int:
    say(
        f"\nSweep '{name}' goes on.\n  To follow it: {command('show', name, '--follow')}\n"
        f"  To stop it:   {command('cancel', name)}"
    )
    return INTERRUPTED


def _print(detail: SweepDetail, as_json: bool, with_notes: bool) -> None:
    if as_json:
        print_json(sweep_json(detail))
    else:
        print_blocks(panels.report(detail, with_notes))


@contextlib.contextmanager
def _redrawn(console: Console) -> Iterator[Draw]:
    def draw(detail: SweepDetail, notes: list[Paragraph]) -> None:
        for note in notes:
            console.print(Text(prose(note.text), note.style), soft_wrap=True)
        live.update(picture(panels.live(detail, console.height)), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield draw


@contextlib.contextmanager
def _in_lines() -> Iterator[Draw]:
    def draw(detail: SweepDetail, notes: list[Paragraph]) -> None:
        for note in notes:
            say(note.text)
        if detail.sweep.state == "running":  # the report has the last line
            progress.show(detail.sweep)

    with contextlib.closing(Progress(panels.heading)) as progress:
        yield draw
