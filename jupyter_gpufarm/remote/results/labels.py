"""Takes the objects of xarray and pandas apart into plain arrays and a description in JSON.

`client/outputs/labelled.py` reads them. The description of an array has `dims`, `attrs`, `coords`
and `indexes`, which names the coordinates that label each dimension: several for a MultiIndex.
"""

import datetime
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..trial import scalars
from ..trial.masking import Mask
from . import arrays, layout

Record = dict[str, Any]
_CFTIME_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")
_LONGEST_ATTRIBUTE = 1000  # items


def kind_of(value: Any) -> str | None:
    """Return "DataArray", "Dataset", "Series" or "DataFrame" if `value` is one."""
    for module, names in (("xarray", "DataArray Dataset"), ("pandas", "Series DataFrame")):
        for name in names.split() if module in sys.modules else ():
            if isinstance(value, getattr(sys.modules[module], name, ())):
                return name
    return None


def is_labelled(value: Any) -> bool:
    kind = kind_of(value)
    return kind is not None and (kind == "Dataset" or value.ndim > 0)


def has_separate_columns(frame: Any) -> bool:
    """Say whether a DataFrame's columns are different quantities, rather than one dimension."""
    columns = frame.columns
    are_names = columns.name is None and all(isinstance(each, str) for each in columns)
    are_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    return (are_names and columns.is_unique) or not are_numbers


class Labels:
    """Collects the labels of a trial's arrays, and writes them as one file."""

    def __init__(self, mask: Mask) -> None:
        self.members: dict[str, Any] = {}  # by their hash, so that shared labels are stored once
        self._header: Record = {"arrays": {}, "attrs": {}}
        self._mask = mask

    def describe(self, value: Any, owner: str) -> tuple[Any, Record]:
        """Return the values and the description. `owner` names the dimensions that have no name."""
        is_xarray = kind_of(value) == "DataArray"
        dims, coords, indexes = (self._of_xarray if is_xarray else self._of_pandas)(value, owner)
        data, facts = _plain(value.data if is_xarray else value)
        facts["attrs"] = _attributes(value.attrs) | facts.get("attrs", {})
        return data, {**facts, "dims": dims, "coords": coords, "indexes": indexes}

    def add(self, name: str, description: Record) -> None:
        self._header["arrays"][name] = description

    def add_attributes(self, prefix: str, attrs: Mapping[Any, Any]) -> None:
        """Keep the attributes of a whole Dataset."""
        self._header["attrs"] |= {prefix + key: item for key, item in _attributes(attrs).items()}

    def write(self, outputs: Path) -> None:
        if not self._header["arrays"]:
            return
        import numpy

        text = self._mask.text(json.dumps(self._header)).encode()
        members = {key: arrays.masked(array, self._mask) for key, array in self.members.items()}
        members[layout.HEADER] = numpy.frombuffer(text, "uint8")
        (outputs / layout.OWN).mkdir(exist_ok=True)
        numpy.savez(outputs / layout.LABELS, **members)

    def _of_xarray(self, value: Any, owner: str) -> tuple[list[str], Record, Record]:
        names = {
            dim: f"{owner}_{dim}" if re.fullmatch(r"dim_\d+", str(dim)) else scalars.text(dim)
            for dim in value.dims
        }
        coords, indexes = {}, {}
        for name, coord in value.coords.items():
            index, given = value.indexes.get(name), names.get(name, scalars.text(name))
            if name in names and index is not None:
                indexes[given] = list(map(scalars.text, index.names))
                if index.nlevels > 1:
                    continue  # its levels are coordinates too
                indexes[given] = [given]
            if index is not None and index.nlevels > 1:
                index = index.get_level_values(name)
            data = coord.data if index is None or coord.ndim != 1 else index
            coords[given] = self._coordinate([names[dim] for dim in coord.dims], data, coord.attrs)
        return list(names.values()), coords, indexes

    def _of_pandas(self, value: Any, owner: str) -> tuple[list[str], Record, Record]:
        coords: Record = {}
        indexes: Record = {}
        for number, index in enumerate(value.axes):
            levels = {}
            for depth in range(index.nlevels):
                level = index.get_level_values(depth)
                spare = f"{owner}_dim_{number}" + f"_{depth}" * (index.nlevels > 1)
                usual = "time" if _holds_dates(level) else spare
                name = usual if level.name is None else scalars.text(level.name)
                levels[spare if name in levels or name in coords else name] = level
            dim = next(iter(levels)) if len(levels) == 1 else f"{owner}_dim_{number}"
            coords |= {name: self._coordinate([dim], each, {}) for name, each in levels.items()}
            indexes[dim] = list(levels)
        return list(indexes), coords, indexes

    def _coordinate(self, dims: list[str], data: Any, attrs: Mapping[Any, Any]) -> Record:
        array, facts = _plain(data)
        digest = hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes())
        member = digest.hexdigest()[:16]
        self.members.setdefault(member, array)
        facts["attrs"] = _attributes(attrs) | facts.get("attrs", {})
        return {**facts, "dims": dims, "member": member}


def _holds_dates(index: Any) -> bool:
    if index.inferred_type in ("datetime64", "datetime", "date", "period"):
        return True
    return len(index) > 0 and arrays.library_of(index[0]) == "cftime"


def _plain(data: Any) -> tuple[Any, Record]:
    """Return an array that needs no pickle, and the facts that its type cannot hold."""
    import numpy
    import pandas

    if arrays.library_of(data) == "pint":
        array, facts = _plain(data.magnitude)
        return array, {**facts, "attrs": {"units": str(data.units)}}
    if kind_of(data) == "DataFrame":
        is_numpy = all(isinstance(dtype, numpy.dtype) for dtype in set(data.dtypes))
        array = data.to_numpy() if is_numpy else data.to_numpy("float64", na_value=numpy.nan)
        return array.astype("float64") if array.dtype.hasobject else array, {}
    if isinstance(data.dtype, pandas.api.extensions.ExtensionDtype):
        return _of_extension(pandas.Series(data))
    array = numpy.asarray(data) if data.dtype == object else arrays.as_array(data)
    if array is None:
        raise TypeError(f"it holds values of type {data.dtype}")
    return _of_objects(array) if array.dtype == object else (array, {})


def _of_extension(column: Any) -> tuple[Any, Record]:
    """Convert one of pandas' own types."""
    import numpy
    import pandas

    if isinstance(column.dtype, pandas.DatetimeTZDtype):
        attrs = {"time_zone": "UTC", "original_time_zone": str(column.dt.tz)}
        return column.dt.tz_convert(None).to_numpy(), {"attrs": attrs}
    if isinstance(column.dtype, pandas.PeriodDtype):
        return column.dt.start_time.to_numpy(), {"attrs": {"period": column.array.freqstr}}
    if column.dtype.kind in "biuf" and column.isna().any():
        return column.to_numpy("float64", na_value=numpy.nan), {}
    return _of_objects(column.astype(object).to_numpy())


def _of_objects(array: Any) -> tuple[Any, Record]:
    """Convert an array of Python's objects. What is neither a number nor a date becomes text."""
    import numpy
    import pandas

    flat = array.ravel()
    missing = pandas.isna(flat)
    present = flat[~missing]
    if len(present) and all(arrays.library_of(each) == "cftime" for each in flat):
        fields = [[getattr(each, name) for name in _CFTIME_FIELDS] for each in flat]
        facts = {"calendar": flat[0].calendar, "has_year_zero": flat[0].has_year_zero}
        return numpy.array(fields, "int32").reshape(*array.shape, -1), {"cftime": facts}
    if len(present) and all(isinstance(each, datetime.date) for each in present):
        is_aware = any(getattr(each, "tzinfo", None) for each in present)
        dates, about = _plain(pandas.to_datetime(flat, utc=is_aware))
        return dates.reshape(array.shape), about
    if len(present) and all(isinstance(scalars.plain(each), int | float) for each in present):
        numbers = numpy.array([scalars.plain(x) for x in numpy.where(missing, numpy.nan, flat)])
        if not numbers.dtype.hasobject:
            return numbers.reshape(array.shape), {}
    texts = ["" if gap else scalars.text(each) for each, gap in zip(flat, missing, strict=True)]
    return numpy.array(texts, dtype=str).reshape(array.shape), {}


def _attributes(attrs: Mapping[Any, Any]) -> Record:
    return {scalars.text(key): _attribute(item) for key, item in attrs.items()}


def _attribute(value: Any) -> Any:
    """Return text, a number or a list of numbers, which is what both netCDF and Zarr can hold."""
    if _is_number(scalar := scalars.plain(value)):
        return scalar
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        items: Iterable[Any] = value[:_LONGEST_ATTRIBUTE]
        numbers = [scalars.plain(item) for item in items]
        if 0 < len(value) <= _LONGEST_ATTRIBUTE and all(map(_is_number, numbers)):
            return numbers if len(numbers) > 1 else numbers[0]
    return scalars.text(value)


def _is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 2**63)
