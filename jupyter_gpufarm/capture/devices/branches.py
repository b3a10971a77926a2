"""Lets the tracer try each side of a branch, undo it, and then merge the two."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .abstract_values import LOST, UNSET, Value, as_term, call, constant, varies
from .folding import NOTHING, peek
from .operations import either, postponed

Changes = dict[tuple[int, Any], tuple[dict[Any, Value], Value | None]]


class Branches:
    """An undo log for variables and fields. `Evaluator` and `Executor` make each store here."""

    def __init__(self) -> None:
        self.open: list[Changes] = []  # what each open branch has overwritten, innermost last

    def store(self, table: dict[Any, Value], key: Any, value: Value) -> None:
        if self.open:
            self.open[-1].setdefault((id(table), key), (table, table.get(key)))
        table[key] = value

    def aside(self, run: Callable[[], None]) -> Changes:
        """Call `run`, undo its stores, and return them."""
        self.open.append({})
        try:
            run()
        finally:
            before = self.open.pop()
        after: Changes = {}
        for (identity, key), (table, old) in before.items():
            after[identity, key] = (table, table.pop(key))
            if old is not None:
                table[key] = old
        return after

    def merge(self, test: Value, then: Changes, otherwise: Changes) -> None:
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
