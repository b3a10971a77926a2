"""Joins a sweep's axes, metrics, curves and arrays into one Dataset, under names that fit."""

from typing import Any

import numpy as np
import xarray as xr

from ...remote import values
from ...spec.grid.configurations import canonical
from ...spec.sheets import renamed
from ..outputs.labelled import Labelled
from ..stored_arrays import Arrays
from .axes import Axis, find_axes
from .blocks import Array, Place, measured, scatter, stack, texts
from .labelled_variables import LabelledVariables, alike
from .names import Names, original

Record = dict[str, Any]
_FIXED = ("seed", "step", "trial", "state", "duration")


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
        builder.add_returned(name, by_trial, "returned_" * (name in curves))
    for name, by_trial in finals.items():
        builder.add_final(name, by_trial, "final_" * (name in curves or name in arrays))
    durations = {view["id"]: view["duration"] for view in views if view["duration"] is not None}
    builder.variables["duration"] = builder.per_trial("duration", durations)
    labelled = builder.labelled
    returned = {name: each for name, each in labelled.finish().items() if name not in attrs}
    variables, coords = builder.variables | labelled.variables, builder.coords | labelled.coords
    return xr.Dataset(variables, coords, attrs | returned)


class _Builder:
    """Collects the Dataset's coordinates and variables, and knows each trial's place in them."""

    def __init__(self, views: list[Record], metrics: list[str]) -> None:
        self.coords: Record = {}
        self.variables: Record = {}
        given = {name: name for view in views for name in view["params"]}
        params, results = renamed(given, {name: name for name in metrics}, _FIXED)
        self._names = Names([*_FIXED, *params, *results])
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
        self.labelled = LabelledVariables(self._names, self._dims, self._shape, self._places)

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

    def add_returned(self, metric: str, by_trial: Record, prefix: str) -> None:
        first = self._name(metric, prefix)
        for number, group in enumerate(alike(metric, by_trial)):
            name = self._names.fresh(first) if number else first
            if isinstance(next(iter(group.values())), Labelled):
                self.labelled.add(name, prefix + metric, group)
            else:
                self._add_array(name, prefix + metric, group)

    def _add_array(self, name: str, given: str, by_trial: dict[str, Array]) -> None:
        placed: dict[Place, Array] = {self._places[trial]: a for trial, a in by_trial.items()}
        is_complex = any(array.dtype.kind == "c" for array in placed.values())
        if is_complex:  # which netCDF lacks
            placed = {place: np.stack([a.real, a.imag], -1) for place, a in placed.items()}
        block, lengths = stack(given, self._shape, placed)
        inner = [self._names.fresh(f"{name}_dim_{n}") for n in range(block.ndim - len(self._dims))]
        self._add(name, given, (*self._dims, *inner), block)
        if is_complex and block.shape[-1] == 2:
            self.coords[inner[-1]] = texts(["real", "imag"])
        if lengths is not None:
            dims = (*self._dims, self._names.fresh(f"{name}_axis"))
            self.variables[self._names.fresh(f"{name}_shape")] = dims, lengths

    def _name(self, metric: str, prefix: str) -> str:
        name = self._metrics[metric]
        return self._names.fresh(prefix + name) if prefix else name

    def _add(self, name: str, given: str, dims: tuple[str, ...], block: Array) -> None:
        self.variables[name] = dims, block, original(name, given)

    def _add_coordinate(self, given: str, dims: tuple[str, ...], coordinate: Array) -> None:
        name = self._params[given]
        self.coords[name] = dims, coordinate, original(name, given)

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
