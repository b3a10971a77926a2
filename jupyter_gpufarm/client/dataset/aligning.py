"""Lines up the labels that trials gave a dimension, as an outer join does."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..outputs.labelled import Coordinate, Labelled
from .blocks import Array, blank, common, is_cftime

_DENSE, _SMALL = 10, 100_000  # a MultiIndex may grow so many times, or up to so many cells


class Dimension:
    """One dimension of the Dataset, with the labels of every array that lies along it."""

    def __init__(self) -> None:
        self.size = 0
        self.name = ""
        self.labels: list[Array] = []  # one array for each level
        self.given: list[list[Coordinate]] = []
        self.repeats = False  # whether a label that occurs twice had to be matched by its turn
        self._positions: dict[tuple[str, ...], Array] = {}

    def add(self, levels: list[Coordinate], size: int) -> None:
        self.size = max(self.size, size)
        self.given += [levels] if levels else []

    def join(self) -> None:
        """Find the labels of all. Dates and numbers are sorted, unless all have the same."""
        tables = {_key(levels): levels for levels in self.given}
        if not tables:
            return
        columns = [_joined(level) for level in zip(*tables.values(), strict=True)]
        if len(tables) == 1:
            self.labels = columns
            return
        lengths = [len(levels[0].values) for levels in tables.values()]
        codes = [_codes(column) for column in columns]
        owners = np.repeat(np.arange(len(tables)), lengths)
        turns = pd.Series(owners).groupby([owners, *codes]).cumcount().to_numpy()
        rows = np.stack([*codes, turns], 1)
        _, first, places = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        self.size, self.repeats = len(first), bool(turns.any())
        self.labels = [column[first] for column in columns]
        self._positions = dict(
            zip(tables, np.split(places.ravel(), np.cumsum(lengths)[:-1]), strict=True)
        )

    def positions(self, levels: list[Coordinate], size: int) -> Array:
        """Return where each item of one array goes."""
        return self._positions[_key(levels)] if self._positions else np.arange(size)


def levels_of(array: Labelled, dim: str) -> list[Coordinate]:
    return [array.coords[name] for name in array.indexes.get(dim, ())]


def kind_of_labels(array: Labelled, dim: str) -> tuple[tuple[str, str], ...]:
    """Describe the labels of a dimension. Only those of one kind can be lined up."""
    names = array.indexes.get(dim, ())
    return tuple((name, _kind(array.coords[name])) for name in names)


def unstacked(arrays: dict[str, Labelled]) -> dict[str, Labelled]:
    """Make a dimension of each level of a MultiIndex, unless that would leave nearly only gaps."""
    for dim, names in next(iter(arrays.values())).indexes.items():
        if len(names) > 1 and _is_grid(levels_of(array, dim) for array in arrays.values()):
            arrays = {trial: _unstack(array, dim) for trial, array in arrays.items()}
    return arrays


def _kind(labels: Coordinate) -> str:
    values, units = labels.values, labels.attrs.get("units")
    if is_cftime(values):
        return f"dates of the calendar {values.flat[0].calendar}"
    if values.dtype.kind == "M":
        return "dates with a time zone" if "time_zone" in labels.attrs else "dates"
    kind = {"m": "durations", "U": "text", "S": "text"}.get(values.dtype.kind, "numbers")
    return kind if units is None else f"{kind} in {units}"


def _key(levels: list[Coordinate]) -> tuple[str, ...]:
    return tuple(level.key for level in levels)


def _joined(level: Iterable[Coordinate]) -> Array:
    arrays, dtype = common([each.values for each in level], keeps_dates=True)
    return np.concatenate(arrays).astype(dtype)


def _codes(labels: Array) -> Array:
    """Number the labels: text in the order in which it comes, and the rest by size."""
    is_text = labels.dtype.kind in "OUS" and not is_cftime(labels)
    codes: Array = pd.factorize(labels, sort=not is_text, use_na_sentinel=False)[0]
    return codes


def _is_grid(given: Iterable[list[Coordinate]]) -> bool:
    dimension = Dimension()
    for levels in {_key(levels): levels for levels in given}.values():
        if (
            pd.DataFrame({n: _codes(each.values) for n, each in enumerate(levels)})
            .duplicated()
            .any()
        ):
            return False
        dimension.add(levels, len(levels[0].values))
    dimension.join()
    cells = math.prod(int(_codes(level).max(initial=-1)) + 1 for level in dimension.labels)
    return cells <= max(_DENSE * dimension.size, _SMALL)


def _unstack(array: Labelled, dim: str) -> Labelled:
    names, coords, codes = array.indexes[dim], dict(array.coords), []
    for name in names:
        level = coords[name]
        codes.append(_codes(level.values))
        labels = level.values[np.unique(codes[-1], return_index=True)[1]]
        coords[name] = Coordinate((name,), labels, level.attrs, f"{level.key} once")
    sizes = tuple(len(coords[name].values) for name in names)

    def spread(part: Any) -> dict[str, Any]:
        at = part.dims.index(dim)
        shape = (*part.values.shape[:at], *sizes, *part.values.shape[at + 1 :])
        [values], dtype = common([part.values])
        block = blank(dim, shape, dtype, whole=math.prod(shape) == values.size)
        block[(slice(None),) * at + tuple(codes)] = values
        return {"dims": (*part.dims[:at], *names, *part.dims[at + 1 :]), "values": block}

    for name, coord in coords.items():
        if dim in coord.dims:
            key = " ".join([coord.key, *_key(levels_of(array, dim))])
            coords[name] = dataclasses.replace(coord, key=key, **spread(coord))
    indexes = {each: levels for each, levels in array.indexes.items() if each != dim}
    indexes |= {name: [name] for name in names}
    return dataclasses.replace(array, coords=coords, indexes=indexes, **spread(array))
