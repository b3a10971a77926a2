"""Builds the pandas tables of `Sweep` from the API's answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..spec.sheets import STATISTICS, Columns, columns_of, decoded, renamed, trial_columns

Row = dict[str, Any]
_READINGS = ["time", "device", "utilization", "memory_used", "power", "temperature"]
# A history with more cells than both of these allow gets sparse columns.
_ALWAYS_DENSE, _CELLS_PER_POINT = 5_000_000, 50


class _Piece(NamedTuple):
    """Some values of one metric. The garbage collector would walk lists again at each full pass."""

    rows: Sequence[int]
    cells: tuple[Any, ...]


def trials(views: list[Row]) -> pd.DataFrame:
    params, rest = trial_columns(views)
    return pd.DataFrame({**_as_given(params), **_as_measured(rest)}).astype({"duration": float})


def summary(params: Columns, figures: Columns) -> pd.DataFrame:
    floats = [name for name in figures if name.endswith(tuple(STATISTICS))]
    return pd.DataFrame({**_as_given(params), **figures}).astype(dict.fromkeys(floats, float))


def history(series: Iterable[Row]) -> pd.DataFrame:
    """Build the table trial by trial, since columns take far less memory than the JSON does."""
    parts: list[Row] = []
    reported: defaultdict[str, list[_Piece]] = defaultdict(list)
    length = 0
    for part in series:
        rows = part["rows"]
        for name, piece in _pieces([row[2] for row in rows], length).items():
            reported[name].append(piece)
        parts.append({**part, "rows": tuple(row[0] for row in rows)})
        length += len(rows)
    steps = list(chain.from_iterable(part["rows"] for part in parts))
    points = sum(len(piece.cells) for pieces in reported.values() for piece in pieces)
    is_too_empty = length * len(reported) > max(_ALWAYS_DENSE, _CELLS_PER_POINT * points)
    params, metrics = renamed(
        columns_of(part["params"] for part in parts), reported, ["trial", "seed", "step"]
    )
    columns = {name: _column(pieces, length, is_too_empty) for name, pieces in metrics.items()}
    return pd.concat([_repeated(parts, params), pd.DataFrame({"step": steps, **columns})], axis=1)


def _pieces(reports: list[Row], first: int) -> dict[str, _Piece]:
    """Split `reports`, which begin at the row `first`, by metric."""
    everywhere = range(first, first + len(reports))
    if len(set(chain.from_iterable(reports))) * len(reports) == sum(map(len, reports)):
        return {n: _Piece(everywhere, tuple(cells)) for n, cells in columns_of(reports).items()}
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, report in enumerate(reports, first):
        for name in report:
            rows[name].append(row)
    return {
        name: _Piece(tuple(own), tuple(decoded([reports[row - first][name] for row in own])))
        for name, own in rows.items()
    }


def _column(pieces: list[_Piece], length: int, may_be_sparse: bool) -> Any:
    """Join the pieces of a metric, with gaps in the rows that lack it."""
    cells = list(chain.from_iterable(piece.cells for piece in pieces))
    if len(cells) == length:
        return pd.Series(cells)
    rows = np.fromiter(chain.from_iterable(piece.rows for piece in pieces), int, len(cells))
    sources = np.full(length, len(cells))
    sources[rows] = np.arange(len(cells))
    # With a None among the cells, pandas picks a type that can hold a gap.
    column = pd.Series([*cells, None]).take(sources).reset_index(drop=True)
    if may_be_sparse and length > _CELLS_PER_POINT * len(cells):
        return pd.arrays.SparseArray(column.to_numpy(), fill_value=np.nan)
    return column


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
