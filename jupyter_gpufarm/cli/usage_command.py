"""`gpufarm usage`."""

from __future__ import annotations

from collections.abc import Sequence

from ..client import sweep
from ..client.connection import Connection
from ..owner import home_path
from ..spec.api.usage_models import OtherUsage, total
from ..spec.api.views import Usage
from .output import Table, print_blocks, print_json


def print_usage(names: Sequence[str], as_json: bool) -> None:
    views, other = [sweep.get(name)._view() for name in dict.fromkeys(names)], []
    if not names:
        views, connection = sweep.views(), Connection(home_path())
        other = [OtherUsage.model_validate(line) for line in connection.get("usage")]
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
