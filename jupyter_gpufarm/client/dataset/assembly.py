"""Joins a sweep's axes, metrics, curves and arrays into one Dataset, under names that fit."""

import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from ...remote import values
from ...spec.grid.configurations import canonical
from ...spec.sheets import renamed
from ..stored_arrays import Arrays
from .axes import Axis, find_axes
from .blocks import Array, Place, measured, scatter, stack, texts

Record = dict[str, Any]
_FIXED = ("seed", "step", "trial", "state", "duration")
# A slash makes a group, and a space breaks the list of coordinates that xarray stores.
_UNFIT = re.compile(r"[^\w.@+-]|^\W")
_LONGEST = 60  # characters, of which 255 bytes hold any


def assemble(
    views: list[Record], series: list[Record], arrays: Arrays, attrs: dict[str, str]
) -> xr.Dataset:
    """Build the Dataset from the API's trials and history, and the returned arrays."""
    finals: dict[str, dict[str, Any]] = {}
    for view in views:
        for name, value in view["metrics"].items():
            finals.setdefault(name, {})[view["id"]] = values.decode(value)
    known = {view["id"] for view in views}  # the sweep may have grown between the two answers
    curves: dict[str, dict[tuple[str, int], Any]] = {}
    for trial in (trial for trial in series if trial["trial"] in known):
        for step, _, reported in trial["rows"]:
            for name, value in reported.items():
                curves.setdefault(name, {})[trial["trial"], step] = values.decode(value)

    builder = _Builder(views, [*finals, *curves, *arrays])
    builder.add_curves(curves)
    for name, by_trial in arrays.items():
        builder.add_array(name, by_trial, "returned_" * (name in curves))
    for name, by_trial in finals.items():
        builder.add_final(name, by_trial, "final_" * (name in curves or name in arrays))
    durations = {view["id"]: view["duration"] for view in views if view["duration"] is not None}
    builder.variables["duration"] = builder.per_trial("duration", durations)
    return xr.Dataset(builder.variables, builder.coords, attrs)


class _Builder:
    """Collects the Dataset's coordinates and variables, and knows each trial's place in them."""

    def __init__(self, views: list[Record], metrics: list[str]) -> None:
        self.coords: Record = {}
        self.variables: Record = {}
        given = {name: name for view in views for name in view["params"]}
        params, results = renamed(given, {name: name for name in metrics}, _FIXED)
        self._names = _Names([*_FIXED, *params, *results])
        self._params = {old: self._names.own(new) for new, old in params.items()}
        self._metrics = {old: self._names.own(new) for new, old in results.items()}

        keys = [canonical(view["params"]) for view in views]
        configs = {key: view["params"] for key, view in zip(keys, views, strict=True)}
        axes, scalars = find_axes(list(configs.values()))
        seeds = _positions(view["seed"] for view in views)
        self._dims = (*map(self._add_axis, axes), "seed")
        self._shape = (*map(len, axes), len(seeds))
        numbers = _positions(configs)
        self._places = {
            view["id"]: (*(int(axis.codes[numbers[key]]) for axis in axes), seeds[view["seed"]])
            for key, view in zip(keys, views, strict=True)
        }
        for scalar in scalars:
            self._add_coordinate(scalar.name, (), scalar.coordinate.reshape(()))
        self.coords["seed"] = np.array(list(seeds), dtype="int64")
        self.coords["trial"] = self.per_trial("trial", {v["id"]: v["id"] for v in views})
        self.coords["state"] = self.per_trial("state", {v["id"]: v["state"] for v in views})

    def per_trial(self, name: str, by_trial: Record) -> tuple[tuple[str, ...], Array]:
        places = [self._places[trial] for trial in by_trial]
        return self._dims, scatter(name, self._shape, places, measured(list(by_trial.values())))

    def add_final(self, metric: str, by_trial: Record, prefix: str) -> None:
        self._add(self._name(metric, prefix), prefix + metric, *self.per_trial(metric, by_trial))

    def add_curves(self, curves: dict[str, dict[tuple[str, int], Any]]) -> None:
        steps = _positions(sorted({step for curve in curves.values() for _, step in curve}))
        if steps:
            self.coords["step"] = np.array(list(steps))
        for metric, curve in curves.items():
            places = [(*self._places[trial], steps[step]) for trial, step in curve]
            block = scatter(metric, (*self._shape, len(steps)), places, measured([*curve.values()]))
            self._add(self._metrics[metric], metric, (*self._dims, "step"), block)

    def add_array(self, metric: str, by_trial: dict[str, Array], prefix: str) -> None:
        name = self._name(metric, prefix)
        placed: dict[Place, Array] = {self._places[trial]: a for trial, a in by_trial.items()}
        is_complex = any(array.dtype.kind == "c" for array in placed.values())
        if is_complex:  # which netCDF lacks
            placed = {place: np.stack([a.real, a.imag], -1) for place, a in placed.items()}
        block, lengths = stack(metric, self._shape, placed)
        inner = [self._names.fresh(f"{name}_dim_{n}") for n in range(block.ndim - len(self._dims))]
        self._add(name, prefix + metric, (*self._dims, *inner), block)
        if is_complex and block.shape[-1] == 2:
            self.coords[inner[-1]] = texts(["real", "imag"])
        if lengths is not None:
            dims = (*self._dims, self._names.fresh(f"{name}_axis"))
            self.variables[self._names.fresh(f"{name}_shape")] = dims, lengths

    def _name(self, metric: str, prefix: str) -> str:
        name = self._metrics[metric]
        return self._names.fresh(prefix + name) if prefix else name

    def _add(self, name: str, given: str, dims: tuple[str, ...], block: Array) -> None:
        self.variables[name] = dims, block, _original(name, given)

    def _add_coordinate(self, given: str, dims: tuple[str, ...], coordinate: Array) -> None:
        name = self._params[given]
        self.coords[name] = dims, coordinate, _original(name, given)

    def _add_axis(self, axis: Axis) -> str:
        columns = {p.name: axis.coordinate(p) for p in axis.parameters}
        if len(columns) == 1:
            dimension = self._params[axis.parameters[0].name]
        else:
            dimension = self._names.fresh("config")
            self.coords[dimension] = np.arange(len(axis))
        for name, coordinate in columns.items():
            self._add_coordinate(name, (dimension,), coordinate)
        return dimension


def _positions(items: Any) -> dict[Any, int]:
    return {item: index for index, item in enumerate(dict.fromkeys(items))}


def _original(name: str, given: str) -> dict[str, str]:
    """Record a changed name as `long_name`, which plots are labelled with."""
    return {} if name == given else {"long_name": texts([given])[0]}


class _Names:
    """Gives out names that netCDF and Zarr accept, each only once."""

    def __init__(self, wanted: Iterable[str]) -> None:
        """Reserve those of `wanted` that need no change."""
        self._reserved = {name for name in wanted if _fit(name) == name}
        self._taken = set(self._reserved)

    def own(self, name: str) -> str:
        """Return the name for one of `wanted`."""
        return name if name in self._reserved else self.fresh(name)

    def fresh(self, stem: str) -> str:
        """Return a name that is still free: `stem`, if need be with a number."""
        stem = _fit(stem)
        names = (stem if number == 1 else f"{stem}_{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def _fit(name: str) -> str:
    name = _UNFIT.sub("_", name) or "_"
    name = name if len(name.encode()) < 4 * _LONGEST else name[:_LONGEST]
    return f"x{name}" if name.startswith("__") or name == "zarr.json" else name  # Zarr's own
