"""`gpufarm logs`. Logs pass unchanged, as from `tail`, so that colours and progress bars work."""

import time
from typing import Any

import click

from ..client.sweep import Sweep
from ..errors import InvalidSweep, NotFound
from ..spec.grid.configurations import show
from .following import goes_on
from .safe_text import command, plain, say

View = dict[str, Any]
_PERIOD = 0.5


def print_logs(sweep: Sweep, trial: str | None, follow: bool) -> None:
    chosen = None if trial is None else find_trial(sweep, trial)
    printer = _Printer(sweep, with_headings=chosen is None)
    views: list[View] = []
    counts = None
    try:
        while True:
            # Fetch the status before the logs, so that the last round reads each log to its end.
            status = sweep._view()
            if status.counts != counts:
                views = [view for view in sweep._get("trials") if chosen in (None, view["id"])]
                counts = status.counts
            for view in views:
                printer.catch_up(view)
            waited_for = {"running", "queued"} if status.state == "running" else {"running"}
            if not follow or not any(view["state"] in waited_for for view in views):
                break
            time.sleep(_PERIOD)
    except KeyboardInterrupt:
        if follow:
            raise SystemExit(goes_on(sweep.name)) from None
        raise
    if printer.last is None:
        say("Nothing has been printed.")


def find_trial(sweep: Sweep, start: str) -> str:
    ids: list[str] = [view["id"] for view in sweep._get("trials") if view["id"].startswith(start)]
    if not ids:
        raise NotFound(
            f"Sweep '{sweep.name}' has no trial '{start}'. "
            f"`{command('results', sweep.name)}` lists their ids."
        )
    if len(ids) > 1:
        raise InvalidSweep(f"{len(ids)} trials start with '{start}'. Give more of the id.")
    return ids[0]


class _Printer:
    """Prints what is new in each trial's log, under a heading where the trial changes."""

    def __init__(self, sweep: Sweep, with_headings: bool) -> None:
        self.last: str | None = None  # the trial that printed last
        self._sweep = sweep
        self._with_headings = with_headings
        self._offsets: dict[str, int] = {}
        self._read_at: dict[str, tuple[int, str]] = {}  # the attempts and state of each, then
        self._in_line = False

    def catch_up(self, view: View) -> None:
        trial, stage = view["id"], (view["attempts"], view["state"])
        unchanged = self._read_at.get(trial) == stage and view["state"] != "running"
        if unchanged or not view["attempts"]:
            return
        self._read_at[trial], offset = stage, self._offsets.get(trial, 0)
        route = f"{self._sweep._route}/trials/{trial}/logs?offset={offset}"
        if not (data := self._sweep._connection.read(route)):
            return
        if self._with_headings and trial != self.last:
            params = "".join(f" {name}={show(value)}" for name, value in view["params"].items())
            gap = "\n" * (self._in_line + (self.last is not None))
            click.echo(gap + plain(f"==> {trial}{params} seed={view['seed']} <=="))
        click.echo(data, nl=False)
        self._offsets[trial], self.last = offset + len(data), trial
        self._in_line = not data.endswith(b"\n")
