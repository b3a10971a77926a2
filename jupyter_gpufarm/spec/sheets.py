"""Results as columns, and as CSV or JSON text, with no need for pandas."""

import csv
import io
import itertools
import json
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from ..remote import values
from .grid.grammar import spell

Record = dict[str, Any]
Columns = dict[str, list[Any]]
STATISTICS = ["mean", "std", "ci_low", "ci_high"]


def trial_columns(views: list[Record]) -> tuple[Columns, Columns]:
    """The parameters, and the columns after them: `seed`, the metrics and how each trial went."""
    seed = {"seed": [view["seed"] for view in views]}
    after = {"trial": [view["id"] for view in views]}
    for name in ("state", "attempts", "error", "duration"):
        after[name] = [view[name] for view in views]
    if any(view.get("revision", 1) > 1 for view in views):
        after["revision"] = [view["revision"] for view in views]
    if any(view.get("best_step") is not None for view in views):
        at_best = columns_of(view["at_best"] for view in views)
        after["best_step"] = [view["best_step"] for view in views]
        after |= {f"{name}_at_best": cells for name, cells in at_best.items()}
    if any(view.get("reason") for view in views):
        after["reason"] = [view["reason"] for view in views]
    params, metrics = renamed(
        columns_of(view["params"] for view in views),
        columns_of(view["metrics"] for view in views),
        [*seed, *after],
    )
    return params, {**seed, **metrics, **after}


def summary_columns(ranks: list[Record]) -> tuple[Columns, Columns]:
    """The parameters, after any `sweep`, and the statistics."""
    figures = {name: [rank[name] for rank in ranks] for name in (*STATISTICS, "n")}
    return _with_params(ranks, figures | _standing(ranks, ("tied", "p_value", "stopped")))


def side_by_side_columns(found: Record) -> tuple[Columns, Columns]:
    """The parameters, and the statistics of each metric of a `SideBySide`."""
    ranks, front = found["leaderboards"][0]["ranks"], set(found["pareto"])
    figures: Columns = {}
    for board in found["leaderboards"]:
        own = {rank["config"]: rank for rank in board["ranks"]}
        for name in (*STATISTICS, "n"):
            cells = [own.get(rank["config"], {}).get(name) for rank in ranks]
            figures[f"{board['metric']}_{name}"] = cells
    figures["pareto"] = [rank["config"] in front for rank in ranks]
    return _with_params(ranks, figures | _standing(ranks, ("stopped",)))


def _standing(ranks: list[Record], names: Sequence[str]) -> Columns:
    """Give those of the columns in which there is something to say."""
    found = {name: [rank.get(name) for rank in ranks] for name in names}
    if any(rank.get("repeats") for rank in ranks):
        found["complete"] = [rank["whole"] and rank["n"] == rank["repeats"] for rank in ranks]
    found["revision"] = ["+".join(map(str, rank.get("revisions", ()))) or None for rank in ranks]
    return {name: cells for name, cells in found.items() if any(c is not None for c in cells)}


def _with_params(ranks: list[Record], figures: Columns) -> tuple[Columns, Columns]:
    first = {"sweep": [rank["sweep"] for rank in ranks]} if ranks and ranks[0].get("sweep") else {}
    params, _ = renamed(columns_of(rank["params"] for rank in ranks), {}, [*first, *figures])
    return first | params, figures


def columns_of(records: Iterable[Record]) -> Columns:
    """Decoded values by name, with None where a record lacks the name."""
    listed = list(records)
    names = dict.fromkeys(itertools.chain.from_iterable(listed))
    return {name: decoded([record.get(name) for record in listed]) for name in names}


def decoded(cells: list[Any]) -> list[Any]:
    return cells if {dict, list}.isdisjoint(map(type, cells)) else list(map(values.decode, cells))


def renamed(params: Record, metrics: Record, fixed: Sequence[str]) -> tuple[Record, Record]:
    """Give a prefix to each name that is also a fixed column's, or of the other kind."""
    taken = {*fixed, *params, *metrics}

    def rename(columns: Record, prefix: str, others: Record) -> Record:
        result = {}
        for name, cells in columns.items():
            if name in fixed or name in others:
                while name in taken:
                    name = prefix + name
                taken.add(name)
            result[name] = cells
        return result

    return rename(params, "param_", metrics), rename(metrics, "metric_", params)


def to_csv(columns: Columns) -> str:
    """CSV in which a spreadsheet finds no formula. None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)  # lines end in CRLF, which also has a lone CR in a cell quoted
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))
    return text.getvalue()


def to_json(columns: Columns) -> str:
    """A list with an object for each row, as strict JSON."""
    rows = zip(*columns.values(), strict=True)
    return json.dumps([strict(dict(zip(columns, row, strict=True))) for row in rows], indent=1)


def strict(value: Any) -> Any:
    """Make a value fit for any JSON reader: NaN becomes null, and the infinities text."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else repr(value)
    return value


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return spell(value) if isinstance(value, list | tuple | dict) else value
    # Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones.
    first = unicodedata.normalize("NFKC", value.lstrip()[:1])
    return f"'{value}" if first in ("=", "+", "-", "@") or value[:1] in ("\t", "\r") else value
