"""`gpufarm list` and `gpus`."""

from __future__ import annotations

import time
from collections.abc import Iterator

from ..client import sweep
from ..client.connection import Connection
from ..owner import home_path
from ..spec.api.views import Overview
from . import panels
from .output import Block, Paragraph, Table, print_blocks, print_json
from .safe_text import say


def sweeps(as_json: bool) -> None:
    views = sweep.views()
    if as_json:
        print_json([view.model_dump() for view in views])
        return
    if not views:
        say(f"There is no sweep in {home_path()}. `gpufarm run --help` shows how to launch one.")
        return
    rows = [
        [
            view.name,
            view.state,
            f"{view.counts.done}/{view.counts.total}",
            str(view.counts.failed),
            view.code,
            view.profile,
            time.strftime("%Y-%m-%d %H:%M", time.localtime(view.created)),
        ]
        for view in views
    ]
    headers = ["NAME", "STATE", "DONE", "FAILED", "CODE", "PROFILE", "LAUNCHED"]
    print_blocks([Table(headers, rows, headers[2:4])])


def gpus(as_json: bool) -> None:
    connection = Connection(home_path())
    connection.match_settings()  # or the profiles might be those of an earlier command
    overview = Overview.model_validate(connection.get("status"))
    if as_json:
        print_json(overview.model_dump(include={"devices", "clusters", "profiles", "notice"}))
    else:
        print_blocks(_farm(overview))


def _farm(overview: Overview) -> Iterator[Block]:
    if overview.notice:
        yield Paragraph(overview.notice, "yellow")
    if overview.devices:
        yield panels.devices(overview.devices, with_sweep=True)
    for cluster in overview.clusters:
        yield Paragraph(
            f"The cluster of profile {cluster.profile} is {cluster.state}, with "
            f"{cluster.workers_ready} of {cluster.workers_requested} workers. "
            f"{cluster.reason or ''}".rstrip()
        )
    if not overview.clusters:
        yield Paragraph("No worker is running. A sweep starts them, from one of these profiles.")
        yield Table(["PROFILE", "WORKERS"], [[p.name, p.description] for p in overview.profiles])
