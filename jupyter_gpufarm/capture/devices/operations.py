"""Applies operators, look-ups and branches to abstract values, for the tracer."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from .abstract_values import (
    HOME,
    LOST,
    UNSET,
    Term,
    Thing,
    Value,
    as_term,
    as_terms,
    call,
    constant,
    lost,
    varies,
)
from .folding import NOTHING, peek
from .known_calls import derived

Stores = dict[tuple[int, Any], tuple[dict[Any, Value], Value | None]]

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def item_step(key: Value) -> tuple[str, Any] | None:
    real = peek(key) if isinstance(key, Term) and not key.varies else NOTHING
    return ("item", real) if type(real) in (str, int) else None


def either(test: Value, then: Value, otherwise: Value) -> Value:
    condition = as_term(test)
    if condition and condition.varies:
        return _choose(condition, then, otherwise)
    if not (varies(then) or varies(otherwise) or varies(test)):
        terms = as_terms(test, then, otherwise)
        return Term("if", *terms) if terms else Thing()
    if condition and (term := postponed(condition, then, otherwise)):
        return term
    if condition and (taken := peek(call(bool, condition))) is not NOTHING:
        return then if taken else otherwise
    return derived([test, then, otherwise])


def _choose(test: Term, then: Value, otherwise: Value) -> Value:
    """Return the value that results from an `if` whose test depends on the hardware."""
    if then is otherwise:
        return then
    if isinstance(then, Thing) and isinstance(otherwise, Thing):
        data = then.unmoved or then
        if data is (otherwise.unmoved or otherwise):
            homes = then.fields.get(HOME, UNSET), otherwise.fields.get(HOME, UNSET)
            return Thing({**data.fields, HOME: _choose(test, *homes)}, kind=data.kind, unmoved=data)
    terms = as_terms(then, otherwise)
    return Term("if", test, *terms) if terms else lost()


def operate(op: ast.AST, *operands: Value) -> Value:
    if isinstance(op, ast.In | ast.NotIn):
        found = apply(operator.contains, *reversed(operands))
        return found if isinstance(op, ast.In) else apply(operator.not_, found)
    return apply(_OPERATORS[type(op)], *operands) if type(op) in _OPERATORS else derived(operands)


def apply(function: Callable[..., Any], *operands: Value) -> Value:
    terms = as_terms(*operands)
    return call(function, *terms) if terms else derived(operands)


def postponed(test: Term, then: Value, otherwise: Value) -> Term | None:
    """Put off a choice until it is known whether the test's variables were assigned again.

    After `args.gpu = args.gpu and is_available()`, the real `args.gpu` is not the one tested.
    """
    if test.is_live and any(isinstance(each, Term) and each.varies for each in (then, otherwise)):
        terms = as_terms(then, otherwise)
        return Term("if", test, *terms) if terms else None
    return None


def part_of(
    holder: Thing, step: Any, found: Value | None, getter: Callable[..., Any], key: Value
) -> Value:
    """Return a field of `holder`. Prefer the real one, as unread code may have changed it."""
    if found and (not holder.origin or (isinstance(found, Term) and found.varies)):
        return found
    marks = {mark: holder.fields[mark] for mark in (HOME, LOST) if mark in holder.fields}
    part = found if isinstance(found, Thing) else Thing(dict(marks), backup=found)
    if holder.origin and not part.origin and (term := as_term(key)):
        read = call(getter, holder.origin, term)
        part.origin = Term("part", read, holder, step, (holder.fields.get(step), part))
    return part


class Branches:
    """An undo log for variables and fields. `Evaluator` and `Executor` make each store here."""

    def __init__(self) -> None:
        self.open: list[Stores] = []  # what each open branch has overwritten, innermost last

    def store(self, table: dict[Any, Value], key: Any, value: Value) -> None:
        if self.open:
            self.open[-1].setdefault((id(table), key), (table, table.get(key)))
        table[key] = value

    def aside(self, run: Callable[[], None]) -> Stores:
        """Call `run`, undo its stores, and return them."""
        self.open.append({})
        try:
            run()
        finally:
            before = self.open.pop()
        after: Stores = {}
        for (identity, key), (table, old) in before.items():
            after[identity, key] = (table, table.pop(key))
            if old is not None:
                table[key] = old
        return after

    def merge(self, test: Value, then: Stores, otherwise: Stores) -> None:
        """Store what results from the two sides of a branch on `test`."""
        for place, (table, _) in (then | otherwise).items():
            key = place[1]
            old = table.get(key, UNSET)
            sides = [side[place][1] or old if place in side else old for side in (then, otherwise)]
            if key == LOST:
                self.store(table, key, constant(True))
            elif varies(test) or UNSET not in sides:
                self.store(table, key, _merged(test, *sides))
            else:  # had the other branch run, there would be no value to capture
                self.store(table, key, sides[sides[0] is UNSET])


def _merged(test: Value, then: Value, otherwise: Value) -> Value:
    if not varies(test) and (condition := as_term(test)):
        if term := postponed(condition, then, otherwise):
            return term
        taken = peek(call(bool, condition))
        if taken is not NOTHING:
            return then if taken else otherwise
    return either(test, then, otherwise)
