"""Joins a stored array with the labels that `remote/results/labels.py` stored for it."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...remote.results import layout

Array = np.ndarray[Any, Any]


@dataclass(frozen=True, eq=False)
class Coordinate:
    """Labels along some dimensions."""

    dims: tuple[str, ...]
    values: Array
    attrs: dict[str, Any]
    key: str  # equal for equal values


@dataclass(frozen=True, eq=False)
class Labelled:
    """One variable of what a trial returned."""

    dims: tuple[str, ...]
    values: Array
    attrs: dict[str, Any]
    coords: dict[str, Coordinate]
    indexes: dict[str, list[str]]  # the coordinates that label a dimension; a MultiIndex has more
    shared_attrs: dict[str, Any] = field(default_factory=dict)  # of the trial's Datasets


class StoredLabels:
    """The labels of one trial's arrays."""

    def __init__(self, members: dict[str, Array]) -> None:
        self._members = members
        empty: dict[str, Any] = {"arrays": {}, "attrs": {}}
        self._header = json.loads(members[layout.HEADER].tobytes()) if members else empty
        self._decoded: dict[str, Array] = {}

    def put_on(self, name: str, array: Array) -> Labelled | Array:
        """Return the array with its labels, or as it is if it was returned without any."""
        about = self._header["arrays"].get(name)
        if about is None:
            return array
        coords = {given: self._coordinate(each) for given, each in about["coords"].items()}
        parts = about["attrs"], coords, about["indexes"], self._header["attrs"]
        return Labelled(tuple(about["dims"]), _decoded(array, about), *parts)

    def _coordinate(self, about: dict[str, Any]) -> Coordinate:
        key = about["member"] + str(about.get("cftime", ""))
        if key not in self._decoded:
            self._decoded[key] = _decoded(self._members[about["member"]], about)
        return Coordinate(tuple(about["dims"]), self._decoded[key], about["attrs"], key)


def _decoded(array: Array, about: dict[str, Any]) -> Array:
    if "cftime" in about:
        import cftime

        rows = array.reshape(-1, array.shape[-1]).tolist()
        kind: Any = type(cftime.num2date(0, "days since 2000-01-01", about["cftime"]["calendar"]))
        dates = [kind(*row, has_year_zero=about["cftime"]["has_year_zero"]) for row in rows]
        return np.array(dates, dtype=object).reshape(array.shape[:-1])
    if array.dtype.kind in "Mm" and array.dtype.name.endswith(("[D]", "[h]", "[m]", "[Y]", "[M]")):
        return array.astype(f"{array.dtype.kind}8[s]")  # xarray has no coarser units
    return array
