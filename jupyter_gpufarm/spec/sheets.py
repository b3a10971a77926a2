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
    if any(view.get("reason") for view in views):
        after["reason"] = [view["reason"] for view in views]
    params, metrics = renamed(
        columns_of(view["params"] for view in views),
        columns_of(view["metrics"] for view in views),
        [*seed, *after],
    )
    return params, {**seed, **metrics, **after}


def summary_columns(ranks: list[Record]) -> tuple[Columns, Columns]:
    """The parameters, and the statistics."""
    figures = {name: [rank[name] for rank in ranks] for name in (*STATISTICS, "n")}
    for name in ("tied", "p_value", "stopped"):  # only where there is something to say
        if any(rank.get(name) is not None for rank in ranks):
            figures[name] = [rank[name] for rank in ranks]
    params, _ = renamed(columns_of(rank["params"] for rank in ranks), {}, list(figures))
    return params, figures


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
