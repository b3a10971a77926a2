"""Abstract values: what the tracer knows of a value from the code that made it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..syntax import last_name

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
    """A value that no formula computes. Like the real object, it is mutable and shared."""

    fields: dict[Any, Value] = field(default_factory=dict)
    origin: Term | None = None  # how to get at the real one
    backup: Term | None = None  # how to compute it, should its variable be reused
    shape: type | None = None  # dict, list or tuple, if the fields are all of it
    definition: tuple[Any, Scope] | None = None  # the node of a function or class
    kind: Thing | None = None  # the class of an instance
    bases: tuple[Value, ...] = ()
    receiver: Value | None = None  # what a method is bound to
    unmoved: Thing | None = None  # the same data before `.to(device)`
    is_opened: bool = False  # its holder lists it only because one of its own fields was set
    retry: Term | None = None  # the call that made it, to make again if it is just a device

    def class_member(self, name: str) -> Value | None:
        """Look up an attribute on this class, and then on its bases."""
        found = (base.class_member(name) for base in self.bases if isinstance(base, Thing))
        return self.fields.get(("attr", name)) or next(filter(None, found), None)

    def decorators(self) -> set[str]:
        node = self.definition[0] if self.definition else None
        return {last_name(each) for each in getattr(node, "decorator_list", ())}


Value = Term | Thing
UNSET = Term("unset")


@dataclass(eq=False)
class Scope:
    """The abstract values of the variables of one module, class or call."""

    live: Mapping[str, Any] | None  # the real variables, where they still exist
    parent: Scope | None = None
    names: dict[Any, Value] = field(default_factory=dict)
    outer_names: set[str] = field(default_factory=set)  # declared `global` or `nonlocal`
    stars: list[Term] = field(default_factory=list)
    is_class: bool = False
    method: tuple[Thing, Value] | None = None  # the class and instance, for `super()`

    def owner_of(self, name: str) -> Scope:
        return self if name in self.names or self.parent is None else self.parent.owner_of(name)


def constant(literal: Any) -> Term:
    return Term("value", literal)


def module(name: str, varies: bool = False) -> Term:
    return Term("module", name, varies=varies, dotted=name)


def call(function: Callable[..., Any], *arguments: Term, **marks: Any) -> Term:
    return Term("call", constant(function), constant({}), *arguments, **marks)


def lost() -> Thing:
    return Thing({LOST: constant(True)})


def varies(value: Value, depth: int = 0) -> bool:
    if isinstance(value, Term):
        return value.varies
    if LOST in value.fields:
        return True
    return depth < 6 and any(varies(each, depth + 1) for each in value.fields.values())


def as_term(value: Value, depth: int = 0) -> Term | None:
    """Return the value as an operand of a formula, or None if it cannot be one."""
    if isinstance(value, Term):
        return value if value.size <= _LARGEST_TERM else None
    if value.origin and not varies(value):
        return value.origin
    if value.shape is None or depth > 4:
        return None
    items = []
    for step, each in value.fields.items():
        if isinstance(step, str) or (term := as_term(each, depth + 1)) is None:
            return None
        items += [constant(step[1]), term] if value.shape is dict else [term]
    return Term("dict", *items) if value.shape is dict else call(value.shape, Term("list", *items))


def as_terms(*values: Value) -> list[Term] | None:
    terms = [term for value in values if (term := as_term(value))]
    return terms if len(terms) == len(values) else None
