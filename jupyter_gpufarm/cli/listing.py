"""The work of `gpufarm list`, `gpus` and `usage`, which show the whole farm."""

import time
from collections.abc import Iterator, Sequence

from ..client import sweep
from ..client.connection import Connection
from ..client.pruning import size_of
from ..owner import home_path
from ..spec.api.views import OtherUsage, Overview, Usage, total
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
            size_of(view),
        ]
        for view in views
    ]
    headers = ["NAME", "STATE", "DONE", "FAILED", "CODE", "PROFILE", "LAUNCHED", "SIZE"]
    print_blocks([Table(headers, rows, ["DONE", "FAILED", "SIZE"])])


def gpus(as_json: bool) -> None:
    connection = Connection()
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


def usage(names: Sequence[str], as_json: bool) -> None:
    views, other = [sweep.get(name)._view() for name in dict.fromkeys(names)], []
    if not names:
        views = sweep.views()
        other = [OtherUsage.model_validate(line) for line in Connection().get("usage")]
    lines = [(v.name, v.profile, v.kind, v.usage) for v in views]
    lines += [(f"({o.what})", o.profile, o.kind, o.usage) for o in other]
    # A slot-hour is not a GPU-hour, so each kind has its own total.
    totals = {kind: total([used for *_, k, used in lines if k == kind]) for kind in ("gpu", "cpu")}
    if as_json:
        about = {"name", "what", "profile", "kind"}
        print_json(
            {
                "sweeps": [v.model_dump(include=about) | dict(v.usage) for v in views],
                "other": [o.model_dump(include=about) | dict(o.usage) for o in other],
                "total": {kind: dict(used) for kind, used in totals.items()},
            }
        )
        return
    tables = []
    for kind, unit in (("gpu", "GPU"), ("cpu", "SLOT")):
        rows = [[name, profile, *_figures(used)] for name, profile, k, used in lines if k == kind]
        headers = ["NAME", "PROFILE", f"{unit}-HOURS HELD", "USED", "COST"]
        if rows or (kind == "gpu" and not lines):
            rows.append(["(total)", "", *_figures(totals[kind])])
            tables.append(Table(headers, rows, headers[2:]))
    print_blocks(tables)


def _figures(used: Usage) -> list[str]:
    cost = "n/a" if used.cost is None else f"{used.cost:,.2f}"
    return [f"{used.held_hours:,.3f}", f"{used.used_hours:,.3f}", cost]
