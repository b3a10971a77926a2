"""Which dimensions the configurations of a sweep lie along.

They are worked out from the configurations themselves, since filters and extensions leave the
grid that was launched behind.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...remote import values
from ...spec.grid.configurations import Config, canonical, show
from .blocks import Array, texts

_ABSENT = {"$object": ""}  # of a row that leaves the parameter to its default
_MOST_CELLS = 4  # for each configuration
_MOST_DIMENSIONS = 12  # HDF5 has 32 in all


@dataclass(frozen=True, eq=False)
class Parameter:
    """One parameter, with its value in each configuration."""

    name: str
    coordinate: Array  # its distinct values, in the order of the grid
    codes: Array  # for each configuration, the index of its value


@dataclass(frozen=True, eq=False)
class Axis:
    """One dimension: a parameter, or several that go together."""

    parameters: list[Parameter]
    codes: Array  # for each configuration, its place on the axis
    examples: Array  # for each place, a configuration that is there

    def __len__(self) -> int:
        return len(self.examples)

    def coordinate(self, parameter: Parameter) -> Array:
        return parameter.coordinate[parameter.codes[self.examples]]


def find_axes(configs: list[Config]) -> tuple[list[Axis], list[Parameter]]:
    """Return the axes, and the constants that get no dimension because there are too many."""
    names = dict.fromkeys(name for config in configs for name in config)
    parameters = [_parameter(name, configs) for name in names]
    crowded = len(parameters) > _MOST_DIMENSIONS
    scalars = [p for p in parameters if crowded and len(p.coordinate) == 1]
    axes = []
    for group in _related([p for p in parameters if p not in scalars]):
        joint, apart = _axis(group), [_axis([p]) for p in group]
        # A grid with a few holes is still easiest to use as a grid.
        axes += apart if _cells(apart) < 2 * len(joint) else [joint]
    if _cells(axes) > _MOST_CELLS * max(len(configs), 1):
        varying = [p for p in parameters if len(p.coordinate) > 1]
        axes = [_axis(varying), *(axis for axis in axes if len(axis) == 1)]
    return sorted(axes, key=lambda axis: parameters.index(axis.parameters[0])), scalars


def _cells(axes: list[Axis]) -> int:
    return math.prod(map(len, axes))


def _related(parameters: list[Parameter]) -> list[list[Parameter]]:
    """Group the parameters, so that any two in different groups occur in every combination."""
    group = {p: index for index, p in enumerate(parameters)}
    for one, other in itertools.combinations(parameters, 2):
        sizes = len(one.coordinate), len(other.coordinate)
        if group[one] == group[other] or 1 in sizes:
            continue
        if len(np.unique(one.codes * sizes[1] + other.codes)) < math.prod(sizes):
            group = {
                p: group[one] if index == group[other] else index for p, index in group.items()
            }
    return [[p for p in parameters if group[p] == index] for index in dict.fromkeys(group.values())]


def _axis(parameters: list[Parameter]) -> Axis:
    codes, examples = _numbered(list(zip(*(p.codes.tolist() for p in parameters), strict=True)))
    return Axis(parameters, codes, examples)


def _parameter(name: str, configs: list[Config]) -> Parameter:
    given = [config.get(name, _ABSENT) for config in configs]
    codes, examples = _numbered([canonical(value) for value in given])
    return Parameter(name, _coordinate([given[index] for index in examples]), codes)


def _numbered(keys: list[Any]) -> tuple[Array, Array]:
    """Number the keys in order of appearance. Also return where each number first occurs."""
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return codes, np.unique(codes, return_index=True)[1]


def _coordinate(encoded: list[Any]) -> Array:
    """Return numbers or booleans if all values are such, and otherwise text as it is typed."""
    found = [values.decode(value) for value in encoded]
    kinds = set(map(type, found))
    largest = max((abs(value) for value in found if type(value) is int), default=0)
    if kinds == {bool} or (kinds <= {int, float} and largest < 2 ** (53 if float in kinds else 63)):
        return np.array(found)
    labels = [value if isinstance(value, str) else show(value) for value in encoded]
    if len(set(labels)) < len(labels):  # such as 1 and "1", which quotes tell apart
        labels = [f'"{v}"' if isinstance(v, str) else show(v) for v in encoded]
    return texts(labels)
