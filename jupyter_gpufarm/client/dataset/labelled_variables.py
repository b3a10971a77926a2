"""Makes the Dataset's variables and coordinates of the arrays that were returned with labels."""

import dataclasses
import math
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from ...errors import GpuFarmWarning
from ..outputs.labelled import Coordinate, Labelled
from . import attributes
from .aligning import Dimension, kind_of_labels, levels_of, unstacked
from .blocks import Array, Place, blank, common, is_cftime, texts
from .names import Names, original

Record = dict[str, Any]
Spot = tuple[Any, ...]  # for each dimension, where the items of one array go


def alike(metric: str, by_trial: Record) -> list[Record]:
    """Group the trials whose arrays can be one variable, the largest group first.

    Arrays in other units, or with other dimensions or kinds of labels, would give wrong means.
    """
    if not any(isinstance(array, Labelled) for array in by_trial.values()):
        return [by_trial]
    # An empty array says nothing, and the type of its labels is an accident.
    filled = {trial: array for trial, array in by_trial.items() if _has_values(array)} or by_trial
    groups: dict[str, Record] = {}
    for trial, array in filled.items():
        groups.setdefault(_form(array), {})[trial] = array
    ordered = sorted(groups.items(), key=lambda group: -len(group[1]))
    if len(ordered) > 1:
        kinds = "; ".join(f"{len(group)} {form}" for form, group in ordered[:5])
        _warn(
            f"Trials returned '{metric}' in forms that can't be mixed ({kinds}). Each form has a "
            f"variable of its own, in that order: '{metric}', '{metric}_2' and so on."
        )
    return [group for _, group in ordered]


class LabelledVariables:
    """Collects the arrays, and then lines them up. Variables share the dimensions that they can."""

    def __init__(
        self, names: Names, dims: tuple[str, ...], shape: Place, places: dict[str, Place]
    ) -> None:
        self.coords: Record = {}
        self.variables: Record = {}
        self._names, self._dims, self._shape, self._places = names, dims, shape, places
        self._dimensions: dict[Hashable, Dimension] = {}
        self._added: list[tuple[str, str, dict[str, Labelled], dict[str, Dimension]]] = []
        self._others: dict[str, list[Any]] = {}  # coordinates, by given name

    def add(self, name: str, given: str, arrays: dict[str, Labelled]) -> None:
        if any(array.values.dtype.kind == "c" for array in arrays.values()):  # which netCDF lacks
            arrays = {trial: _in_parts(array, name) for trial, array in arrays.items()}
        arrays = unstacked(arrays)
        first, dimensions = next(iter(arrays.values())), {}
        for dim in first.dims:
            sizes = [_size(array, dim) for array in arrays.values()]
            kind = kind_of_labels(first, dim)
            key = dim, kind, None if kind else max(sizes)
            dimensions[dim] = self._dimensions.setdefault(key, Dimension())
            for array, size in zip(arrays.values(), sizes, strict=True):
                dimensions[dim].add(levels_of(array, dim), size)
        self._added.append((name, given, arrays, dimensions))

    def finish(self) -> Record:
        """Make the variables, and return the attributes of the Datasets that were returned."""
        for name, _, arrays, dimensions in self._added:
            for dim, dimension in dimensions.items():
                if not dimension.name:
                    self._join(name, dim, dimension, next(iter(arrays.values())))
        for each in self._added:
            self._add_variable(*each)
        shared = (a.shared_attrs for _, _, arrays, _ in self._added for a in arrays.values())
        return attributes.merged(shared)

    def _join(self, owner: str, dim: str, dimension: Dimension, example: Labelled) -> None:
        dimension.join()
        dimension.name = self._names.first_free(dim, f"{owner}_{dim}")
        for number, given in enumerate(example.indexes.get(dim, ())):
            name = dimension.name if given == dim else self._free(owner, given)
            labels = dimension.labels[number]
            attrs = _attrs([levels[number] for levels in dimension.given], labels)
            self.coords[name] = (dimension.name,), labels, original(name, given) | attrs
        if dimension.repeats:
            _warn(
                f"A trial has the same label twice along '{dimension.name}'. Such labels are lined "
                "up in their order: each trial's first with the others' first, and so on."
            )

    def _add_variable(
        self, name: str, given: str, arrays: dict[str, Labelled], dimensions: dict[str, Dimension]
    ) -> None:
        block = self._per_trial(name, arrays, arrays, dimensions)
        attrs = original(name, given) | _attrs(list(arrays.values()), block.values)
        self.variables[name] = block.dims, block.values, attrs
        lengths = {t: [_size(array, dim) for dim in dimensions] for t, array in arrays.items()}
        by_position = [n for n, each in enumerate(dimensions.values()) if not each.labels]
        if len({tuple(each[n] for n in by_position) for each in lengths.values()}) > 1:
            shapes = np.zeros((*self._shape, len(dimensions)), "int64")
            for trial, each in lengths.items():
                shapes[self._places[trial]] = each
            dims = (*self._dims, self._names.fresh(f"{name}_axis"))
            self.variables[self._names.fresh(f"{name}_shape")] = dims, shapes
        others: dict[tuple[str, frozenset[str]], dict[str, Coordinate]] = {}
        for trial, array in arrays.items():
            indexed = {level for levels in array.indexes.values() for level in levels}
            for other, coord in array.coords.items():
                if other not in indexed and coord.values.dtype.kind != "c":
                    others.setdefault((other, frozenset(coord.dims)), {})[trial] = coord
        for (other, dims_of), coords in others.items():
            along = {dim: each for dim, each in dimensions.items() if dim in dims_of}
            self._add_other(name, other, coords, arrays, along)

    def _add_other(
        self,
        owner: str,
        given: str,
        coords: dict[str, Coordinate],
        arrays: dict[str, Labelled],
        along: dict[str, Dimension],
    ) -> None:
        """Add a coordinate that is no index: once if the trials agree on it, else for each."""
        made = self._once(given, coords, arrays, along)
        if made is None:
            made = self._per_trial(given, coords, arrays, along)
            if len(along) == 1 and not (only := next(iter(along.values()))).labels:
                _warn(
                    f"'{owner}' is lined up by position along '{only.name}', though '{given}' "
                    f"differs between trials. To line it up by '{given}', return it after "
                    f'.swap_dims({{"{next(iter(along))}": "{given}"}}).'
                )
        if not any(known.equals(made) for known in self._others.get(given, ())):
            name = self._free(owner, given)
            self._others.setdefault(given, []).append(made)
            attrs = original(name, given) | _attrs(list(coords.values()), made.values)
            self.coords[name] = made.dims, made.values, attrs

    def _per_trial(
        self, name: str, parts: Record, arrays: dict[str, Labelled], along: dict[str, Dimension]
    ) -> xr.Variable:
        values, dtype = common([_ordered(part, along) for part in parts.values()])
        shape = (*self._shape, *(each.size for each in along.values()))
        block = blank(name, shape, dtype, sum(each.size for each in values) == math.prod(shape))
        for trial, each in zip(parts, values, strict=True):
            spot: Spot = (*self._places[trial], *_spot(arrays[trial], along))
            block[spot] = each
        return xr.Variable((*self._dims, *(each.name for each in along.values())), block)

    def _once(
        self,
        name: str,
        coords: dict[str, Coordinate],
        arrays: dict[str, Labelled],
        along: dict[str, Dimension],
    ) -> xr.Variable | None:
        """Join a coordinate over the trials, or return None if two of them disagree."""
        values, dtype = common([_ordered(each, along) for each in coords.values()], True)
        shape = tuple(each.size for each in along.values())
        spots: list[Spot] = [(*_spot(arrays[trial], along), ...) for trial in coords]
        filled = np.zeros(shape, bool)
        for spot in spots:
            filled[spot] = True
        if not filled.all():  # cftime has no value for a gap
            values, dtype = common(values)
        block = blank(name, shape, dtype, bool(filled.all()))
        for spot, each in zip(spots, values, strict=True):
            block[spot] = each
        for spot, each in zip(spots, values, strict=True):
            if not np.all((block[spot] == each) | ((block[spot] != block[spot]) & (each != each))):
                return None
        return xr.Variable([each.name for each in along.values()], block)

    def _free(self, owner: str, given: str) -> str:
        return self._names.first_free(given, f"{owner}_{given}")


def _has_values(array: Labelled | Array) -> bool:
    return (array.values if isinstance(array, Labelled) else array).size > 0


def _form(array: Any) -> str:
    if not isinstance(array, Labelled):
        return "without labels"
    kinds = {
        dim: " and ".join(kind for _, kind in kind_of_labels(array, dim)) or "no labels"
        for dim in sorted(array.dims)
    }
    levels = {dim: "/".join(array.indexes.get(dim, [dim])) for dim in kinds}
    over = ", ".join(f"{levels[dim]} ({kind})" for dim, kind in kinds.items())
    units = array.attrs.get("units")
    return f"{'without units' if units is None else f'with units {units!r}'} over {over}"


def _in_parts(array: Labelled, name: str) -> Labelled:
    dim = f"{name}_part"
    part = Coordinate((dim,), texts(["real", "imag"]), {}, "parts")
    return dataclasses.replace(
        array,
        dims=(*array.dims, dim),
        values=np.stack([array.values.real, array.values.imag], -1),
        coords={**array.coords, dim: part},
        indexes={**array.indexes, dim: [dim]},
    )


def _size(array: Labelled, dim: str) -> int:
    return int(array.values.shape[array.dims.index(dim)])


def _ordered(part: Labelled | Coordinate, along: dict[str, Dimension]) -> Array:
    return part.values.transpose([part.dims.index(dim) for dim in along])


def _spot(array: Labelled, along: dict[str, Dimension]) -> Spot:
    places = [each.positions(levels_of(array, d), _size(array, d)) for d, each in along.items()]
    return np.ix_(*places)


def _attrs(parts: list[Any], values: Array) -> Record:
    holds_times = values.dtype.kind in "Mm" or is_cftime(values)
    return attributes.merged((part.attrs for part in parts), holds_times)


def _warn(text: str) -> None:
    warnings.warn(text, GpuFarmWarning, stacklevel=2)
