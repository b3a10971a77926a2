"""Builds the pandas tables of `Sweep` from the API's answers."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import pandas as pd

from ..spec.sheets import STATISTICS, columns_of, renamed, summary_columns, trial_columns

Row = dict[str, Any]
_READINGS = ["time", "device", "utilization", "memory_used", "power", "temperature"]


def trials(views: list[Row]) -> pd.DataFrame:
    params, rest = trial_columns(views)
    return pd.DataFrame({**_as_given(params), **_as_measured(rest)}).astype({"duration": float})


def summary(ranks: list[Row]) -> pd.DataFrame:
    params, figures = summary_columns(ranks)
    return pd.DataFrame({**_as_given(params), **figures}).astype(dict.fromkeys(STATISTICS, float))


def history(series: Iterable[Row]) -> pd.DataFrame:
    """Build the table trial by trial, since columns take far less memory than the JSON does."""
    parts: list[Row] = []
    # Tuples, because the garbage collector would walk growing lists again at each full pass.
    columns: list[dict[str, tuple[Any, ...]]] = []
    for part in series:
        rows = part["rows"]
        reported = columns_of([row[2] for row in rows])
        columns.append({name: tuple(cells) for name, cells in reported.items()})
        parts.append({**part, "rows": tuple(row[0] for row in rows)})
    steps = list(chain.from_iterable(part["rows"] for part in parts))

    def joined(name: str) -> list[Any]:
        pieces = zip(columns, parts, strict=True)
        return list(chain(*(own.get(name) or [None] * len(part["rows"]) for own, part in pieces)))

    params, metrics = renamed(
        columns_of(part["params"] for part in parts),
        {name: joined(name) for name in dict.fromkeys(chain(*columns))},
        ["trial", "seed", "step"],
    )
    measured = pd.DataFrame({"step": steps, **_as_measured(metrics)})
    return pd.concat([_repeated(parts, params), measured], axis=1)


def telemetry(series: list[Row]) -> pd.DataFrame:
    fixed = ["trial", "seed", "attempt", *_READINGS]
    params, _ = renamed(columns_of(trial["params"] for trial in series), {}, fixed)
    rows = [[trial["attempt"], *row] for trial in series for row in trial["rows"]]
    readings = pd.DataFrame(rows, columns=fixed[2:]).astype(dict.fromkeys(_READINGS[2:], float))
    readings["time"] = pd.to_datetime(readings["time"], unit="s", utc=True)
    return pd.concat([_repeated(series, params), readings], axis=1)


def _repeated(series: list[Row], params: dict[str, list[Any]]) -> pd.DataFrame:
    """Build the columns that say which trial each row belongs to."""
    ids, seeds = ([trial[name] for trial in series] for name in ("trial", "seed"))
    once = pd.DataFrame({"trial": ids, **_as_given(params), "seed": seeds})
    repeats = once.index.repeat([len(trial["rows"]) for trial in series])
    return once.loc[repeats].reset_index(drop=True)


def _as_given(params: dict[str, list[Any]]) -> dict[str, Any]:
    """Keep the parameters' types. pandas would turn None into NaN, and a 64 beside it into 64.0."""
    return {
        name: pd.Series(cells, dtype=object if None in cells else None)
        for name, cells in params.items()
    }


def _as_measured(metrics: dict[str, list[Any]]) -> dict[str, Any]:
    return {name: pd.Series(cells) for name, cells in metrics.items()}
