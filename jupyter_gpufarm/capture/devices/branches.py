"""Control flow. Both ways of a branch are followed, and their results joined by its test."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Callable, Sequence

from .abstract_values import HOME, LOST, UNSET, Scope, Shadow, Term, as_term, call, value, varies
from .bindings import Changes, anchored
from .calls import RETURN, Calls
from .folding import NOTHING, peek
from .known_calls import derived
from .operations import either, postponed

_MOST_FORKS = 2000


class Branches(Calls):
    def __init__(self) -> None:
        super().__init__()
        self._probes: list[Term] = []  # what the enclosing `try` has attempted
        self._forks = 0

    @abstractmethod
    def execute(self, node: ast.stmt, scope: Scope) -> None: ...

    def run(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        for index, node in enumerate(body):
            if RETURN in scope.names:
                return
            if isinstance(node, ast.If | ast.Try) and self._may_return(node, scope):
                # What follows runs only in the branches that did not return.
                self._branch(node, list(body[index + 1 :]), scope)
                return
            self.execute(node, scope)

    def _branch(self, node: ast.If | ast.Try, rest: list[ast.stmt], scope: Scope) -> None:
        if isinstance(node, ast.If):
            test = self.evaluate(node.test, scope)
            then, first = self._watch(node.body, rest, scope)
            otherwise, second = self._watch(node.orelse, rest, scope)
            if (first or second) and (condition := as_term(test)):
                attempts = Term("list", *first), Term("list", *second)
                self._probes.append(Term("if", condition, *attempts))
        else:
            rest = node.finalbody + rest
            then, attempted = self._watch(node.body, node.orelse + rest, scope)
            otherwise, _ = self._watch(node.handlers[0].body if node.handlers else [], rest, scope)
            test = Term("works", *attempted)
            if not node.handlers or peek(test) is not False:
                test = value(True)  # what works here will not fail for having a GPU
        self._merge(test, then, otherwise)

    def _watch(
        self, body: list[ast.stmt], rest: list[ast.stmt], scope: Scope
    ) -> tuple[Changes, list[Term]]:
        """What a branch and its sequel would store, and the probes that might fail in it."""
        outer, self._probes = self._probes, []
        changes = self._aside(lambda: self.run(body + rest, scope))
        probes, self._probes = self._probes, outer
        return changes, probes

    def _aside(self, run: Callable[[], None]) -> Changes:
        """What `run` would store. The stores are taken back."""
        self._undo.append({})
        try:
            run()
        finally:
            before = self._undo.pop()
        after: Changes = {}
        for (identity, key), (table, old) in before.items():
            after[identity, key] = (table, table.pop(key))
            if old is not None:
                table[key] = old
        return after

    def _merge(self, test: Shadow, then: Changes, otherwise: Changes) -> None:
        for place, (table, _) in (then | otherwise).items():
            key = place[1]
            old = table.get(key, UNSET)
            sides = [side[place][1] or old if place in side else old for side in (then, otherwise)]
            if key == LOST:
                self.store(table, key, value(True))
            elif varies(test) or UNSET not in sides:
                self.store(table, key, _merged(test, *sides))
            else:  # had the other branch run, there would be no value to capture
                self.store(table, key, sides[sides[0] is UNSET])

    def _loop(self, body: list[ast.stmt], scope: Scope, test: Shadow | None = None) -> None:
        """One pass, after which nothing that the loop assigned is taken for a constant."""
        for (_, key), (table, shadow) in self._aside(lambda: self.run(body, scope)).items():
            assert shadow
            if isinstance(shadow, Term) and not shadow.dotted and key not in (HOME, LOST):
                shadow = derived([shadow, *([test] if test else [])])
            if table is scope.names and key != RETURN:
                shadow = anchored(shadow, scope, key)
            self.store(table, key, shadow)

    def _may_return(self, node: ast.stmt, scope: Scope) -> bool:
        if scope.parent is None or self._forks > _MOST_FORKS:
            return False
        found = any(isinstance(each, ast.Return) for each in ast.walk(node))
        self._forks += found
        return found


def _merged(test: Shadow, then: Shadow, otherwise: Shadow) -> Shadow:
    if not varies(test) and (condition := as_term(test)):
        if term := postponed(condition, then, otherwise):
            return term
        taken = peek(call(bool, condition))
        if taken is not NOTHING:
            return then if taken else otherwise
    return either(test, then, otherwise)
