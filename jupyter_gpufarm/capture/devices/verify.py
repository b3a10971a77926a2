"""Compares abstract values with the real ones, to tell `Fitting` what a worker must redo."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from ...remote.formulas import Formula
from ...remote.refitting import Step, plain_function, read
from ...remote.tensors import holds_tensors
from ..functions.reducing import is_importable
from .abstract_values import ECHO, GIVEN, HOME, LOST, OPTIONS, Term, Thing, Value, varies
from .folding import NOTHING, Stale, depends, fold, is_device, try_here

_DATA_PACKAGES = {"builtins", "collections", "numpy", "pandas", "pathlib", "xarray"}


@dataclass(frozen=True)
class Place:
    """The path from a variable to a value: each holder, and the step taken from it."""

    label: str
    holders: tuple[Any, ...]
    steps: tuple[Step, ...]
    value: Any

    @classmethod
    def variable(cls, variables: Mapping[str, Any], name: str) -> Place:
        return cls(name, (variables,), (("item", name),), variables.get(name, NOTHING))

    def at(self, step: Step) -> Place:
        kind, key = step
        try:
            value = read(self.value, step)
        except Exception:
            value = NOTHING
        suffix = {"item": f"[{key!r}]", "attr": f".{key}"}.get(kind, f"({key}=…)")
        label = key if kind == "cell" else self.label + suffix
        return Place(label, (*self.holders, self.value), (*self.steps, step), value)


@dataclass(frozen=True)
class Finding:
    """A value that depends on the hardware, and what to do about it."""

    place: Place
    action: str  # one of `remote.refitting`, or "warn"
    formula: Formula | None = None


def verify(abstract: Value, place: Place, above: tuple[Thing, ...] = ()) -> Iterator[Finding]:
    if isinstance(abstract, Term):
        # On a class, a slot's name gives the slot. Its default is the constructor's.
        if depends(abstract) and not isinstance(place.value, MemberDescriptorType):
            yield _setting(abstract, place)
        return
    real = place.value
    if real is NOTHING or abstract in above or len(above) > 6 or isinstance(real, ModuleType):
        return
    if isinstance(real, type | FunctionType) and is_importable(real):
        return  # the worker imports it, which computes it again
    if LOST in abstract.fields:
        retry = _formula(abstract.retry) if is_device(real) else None
        yield Finding(place, "retry" if retry else "warn", retry)
        if retry:
            return
    yield from _marks(abstract, place)
    for step, part in (*abstract.fields.items(), *_cells(abstract, real)):
        if isinstance(step, tuple) and (varies(part) or getattr(part, "definition", None)):
            yield from verify(part, place.at(step), (*above, abstract))


def _setting(term: Term, place: Place) -> Finding:
    """Trust a formula only if it gives the captured value on this machine."""
    formula = _formula(term)
    if formula is None or not _same(try_here(formula), place.value):
        return Finding(place, "warn")
    return Finding(place, "set", formula)


def _marks(thing: Thing, place: Place) -> Iterator[Finding]:
    explained = False
    for mark, action in ((HOME, "move"), (OPTIONS, "loader")):
        abstract = thing.fields.get(mark)
        if abstract and varies(abstract) and (mark == OPTIONS or holds_tensors(place.value)):
            formula = _formula(abstract)
            explained = True
            yield Finding(place, action if formula else "warn", formula)
    device = thing.fields.get(GIVEN) or thing.fields.get(ECHO)
    if device and varies(device) and (formula := _formula(device)):
        here = try_here(formula)
        for each in (place, *_parts(place)):
            if is_device(each.value) and str(each.value) == str(here):
                explained = True
                yield Finding(each, "set", _as_type_of(each.value, here, formula))
    is_data = type(place.value).__module__.partition(".")[0] in _DATA_PACKAGES
    if GIVEN in thing.fields and not explained and (callable(place.value) or not is_data):
        yield Finding(place, "warn")


def _parts(place: Place) -> Iterator[Place]:
    real = place.value
    if isinstance(real, dict):
        yield from (place.at(("item", key)) for key, item in real.items() if is_device(item))
    elif isinstance(real, list | tuple):
        yield from (place.at(("item", key)) for key, item in enumerate(real) if is_device(item))
    elif not isinstance(real, type):
        attributes = getattr(real, "__dict__", {})
        yield from (place.at(("attr", key)) for key, item in attributes.items() if is_device(item))


def _as_type_of(real: Any, here: Any, formula: Formula) -> Formula:
    converted = ["call", ["value", type(real)], ["value", {}], formula]
    return formula if type(real) is type(here) else converted


def _cells(thing: Thing, real: Any) -> Iterator[tuple[Step, Value]]:
    if thing.definition and not isinstance(thing.definition[0], ast.ClassDef):
        function, scope = plain_function(real), thing.definition[1]
        for name in function.__code__.co_freevars if isinstance(function, FunctionType) else ():
            owner = scope.owner_of(name)
            if owner.parent and name in owner.names:
                yield ("cell", name), owner.names[name]


def _formula(abstract: Value | None) -> Formula | None:
    try:
        return fold(abstract) if isinstance(abstract, Term) else None
    except Stale:
        return None


def _same(computed: Any, captured: Any) -> bool:
    if computed is captured:
        return True
    kind = type(computed)
    if kind is not type(captured) or hasattr(kind, "__array__"):
        return False  # data is never rebuilt, and its `==` gives no single answer
    try:
        if kind.__name__ in ("GradScaler", "autocast", "nullcontext"):  # they have no `==`
            return bool(vars(computed).items() <= vars(captured).items())
        return bool(computed == captured)
    except Exception:
        return False
