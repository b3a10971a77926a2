"""What is known about a value from the code that made it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

# A thing's fields are the steps of `remote.refitting`, and these marks:
HOME = "home"  # the device that its tensors were put on
GIVEN = "given"  # a device that was handed to the library code that made it
ECHO = "echo"  # a device that its maker may have copied from another object
OPTIONS = "options"  # the arguments of a DataLoader that depend on the hardware
LOST = "lost"  # it depends on the hardware in a way that cannot be repeated

_LARGEST_TERM = 300


class Term:
    """A value that a formula can compute: see `remote.formulas`.

    Two more operations exist only at launch: `live` reads a variable, and `part` a piece of one.
    """

    def __init__(self, op: str, *parts: Any, varies: bool = False, dotted: str = "") -> None:
        terms = [part for part in parts if isinstance(part, Term)]
        self.op, self.parts = op, parts
        self.varies: bool = varies or any(term.varies for term in terms)  # with the hardware
        self.is_live: bool = op == "live" or any(term.is_live for term in terms)
        self.size: int = 1 + sum(term.size for term in terms)
        self.dotted = dotted  # such as "torch.cuda.is_available", for a name in a library


@dataclass(eq=False)
class Thing:
    """Any other value. Like the real one, it is shared by all its names and can be changed."""

    fields: dict[Any, Shadow] = field(default_factory=dict)
    origin: Term | None = None  # how to get at the real one
    backup: Term | None = None  # how to compute it, should its variable be reused
    shape: type | None = None  # dict, list or tuple, if the fields are all of it
    definition: tuple[Any, Scope] | None = None  # the node of a function or class
    kind: Thing | None = None  # the class of an instance
    bases: tuple[Shadow, ...] = ()
    receiver: Shadow | None = None  # what a method is bound to
    unmoved: Thing | None = None  # the same data before `.to(device)`
    is_opened: bool = False  # it is among its holder's fields only because its own were set
    retry: Term | None = None  # the call that made it, to make again if it is just a device


Shadow = Term | Thing
UNSET = Term("unset")


@dataclass(eq=False)
class Scope:
    live: Mapping[str, Any] | None  # the real variables, where they still exist
    parent: Scope | None = None
    names: dict[Any, Shadow] = field(default_factory=dict)
    outer_names: set[str] = field(default_factory=set)  # declared `global` or `nonlocal`
    stars: list[Term] = field(default_factory=list)
    is_class: bool = False
    method: tuple[Thing, Shadow] | None = None  # the class and instance, for `super()`

    def owner_of(self, name: str) -> Scope:
        return self if name in self.names or self.parent is None else self.parent.owner_of(name)


def value(constant: Any) -> Term:
    return Term("value", constant)


def module(name: str, varies: bool = False) -> Term:
    return Term("module", name, varies=varies, dotted=name)


def call(function: Callable[..., Any], *arguments: Term, **marks: Any) -> Term:
    return Term("call", value(function), value({}), *arguments, **marks)


def lost() -> Thing:
    return Thing({LOST: value(True)})


def varies(shadow: Shadow, depth: int = 0) -> bool:
    if isinstance(shadow, Term):
        return shadow.varies
    if LOST in shadow.fields:
        return True
    return depth < 6 and any(varies(each, depth + 1) for each in shadow.fields.values())


def as_term(shadow: Shadow, depth: int = 0) -> Term | None:
    """The value as an operand of a formula, if it can be one."""
    if isinstance(shadow, Term):
        return shadow if shadow.size <= _LARGEST_TERM else None
    if shadow.origin and not varies(shadow):
        return shadow.origin
    if shadow.shape is None or depth > 4:
        return None
    items = []
    for step, each in shadow.fields.items():
        if isinstance(step, str) or (term := as_term(each, depth + 1)) is None:
            return None
        items += [value(step[1]), term] if shadow.shape is dict else [term]
    return (
        Term("dict", *items) if shadow.shape is dict else call(shadow.shape, Term("list", *items))
    )


def as_terms(*shadows: Shadow) -> list[Term] | None:
    terms = [term for shadow in shadows if (term := as_term(shadow))]
    return terms if len(terms) == len(shadows) else None


def choose(test: Term, then: Shadow, otherwise: Shadow) -> Shadow:
    """The value after an `if` that goes by the hardware."""
    if then is otherwise:
        return then
    if isinstance(then, Thing) and isinstance(otherwise, Thing):
        data = then.unmoved or then
        if data is (otherwise.unmoved or otherwise):
            homes = then.fields.get(HOME, UNSET), otherwise.fields.get(HOME, UNSET)
            return Thing({**data.fields, HOME: choose(test, *homes)}, kind=data.kind, unmoved=data)
    terms = as_terms(then, otherwise)
    return Term("if", test, *terms) if terms else lost()


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c`."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))
