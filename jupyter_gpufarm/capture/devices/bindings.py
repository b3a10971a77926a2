"""Storing shadows: in variables, in parts of things, and through methods that change them."""

from __future__ import annotations

import ast
import operator
from dataclasses import replace
from typing import Any

from . import known_calls
from .abstract_values import Scope, Shadow, Term, Thing, as_term, as_terms, call, value, varies
from .expressions import Expressions
from .known_calls import Arguments, derived
from .operations import item_step

Changes = dict[tuple[int, Any], tuple[dict[Any, Shadow], Shadow | None]]


class Bindings(Expressions):
    def __init__(self) -> None:
        self.overrides: dict[tuple[str, str], Scope] = {}  # `local_module.name = ...`, and by whom
        self._undo: list[Changes] = []  # what each open branch has overwritten

    def store(self, table: dict[Any, Shadow], key: Any, shadow: Shadow) -> None:
        if self._undo:
            self._undo[-1].setdefault((id(table), key), (table, table.get(key)))
        table[key] = shadow

    def bind(self, target: ast.expr, shadow: Shadow, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                if name in scope.outer_names and scope.parent:
                    scope = scope.parent.owner_of(name)
                self.store(scope.names, name, anchored(shadow, scope, name))
            case ast.Tuple(items) | ast.List(items):
                starred = any(isinstance(each, ast.Starred) for each in items)
                for index, each in enumerate(items):
                    part = derived([shadow]) if starred else self.item(shadow, value(index))
                    self.bind(each.value if isinstance(each, ast.Starred) else each, part, scope)
            case ast.Attribute(base) | ast.Subscript(base):
                self._bind_part(base, self._step(target, scope), shadow, scope)

    def holder(self, node: ast.expr, scope: Scope) -> Shadow:
        """Like `evaluate`, but changes to the result are seen from its parent."""
        shadow = self.evaluate(node, scope)
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(shadow, Thing):
            parent, step = self.holder(node.value, scope), self._step(node, scope)
            if isinstance(parent, Thing) and step and parent.fields.get(step) is not shadow:
                parent.fields[step], shadow.is_opened = shadow, True
        return shadow

    def _step(self, node: ast.Attribute | ast.Subscript, scope: Scope) -> tuple[str, Any] | None:
        if isinstance(node, ast.Attribute):
            return "attr", node.attr
        return item_step(self.evaluate(node.slice, scope))

    def _bind_part(self, base: ast.expr, step: Any, shadow: Shadow, scope: Scope) -> None:
        holder = self.holder(base, scope)
        if isinstance(holder, Thing) and step:
            self.store(holder.fields, step, shadow)
        elif isinstance(holder, Thing):
            self._mark(base, [shadow], scope)
        elif holder.op == "module" and step and (local := self.module_scope(holder.dotted)):
            self.bind(ast.Name(step[1]), shadow, local)
            self.overrides[holder.dotted, step[1]] = scope
        elif not holder.dotted:
            term = as_term(shadow) if step and step[0] == "item" else None
            merged = term and call(operator.or_, holder, Term("dict", value(step[1]), term))
            self.bind(base, merged or derived([holder, shadow]), scope)

    def _setattr(self, node: ast.Call, shadow: Shadow, scope: Scope) -> None:
        holder, name = node.args[:2]
        if isinstance(name, ast.Constant):
            self.bind(ast.Attribute(holder, str(name.value)), shadow, scope)
        elif varies(shadow):
            self._mark(holder, [shadow], scope)

    def _mutate(
        self, method: ast.Attribute, receiver: Shadow, arguments: Arguments, scope: Scope
    ) -> None:
        """The effect of `cfg.update(...)` and its kin on their receiver."""
        if method.attr == "add_argument" and (found := known_calls.flag_default(arguments)):
            if isinstance(receiver, Thing):
                flags = receiver.fields.setdefault("flags", Thing())
                assert isinstance(flags, Thing)
                flags.fields["attr", found[0]] = found[1]
        elif method.attr == "update":
            self._update(method.value, receiver, arguments, scope)
        elif method.attr in ("append", "extend", "insert", "setdefault", "add"):
            self._mark(method.value, arguments.all(), scope)

    def _update(self, node: ast.expr, receiver: Shadow, arguments: Arguments, scope: Scope) -> None:
        news = known_calls.record(arguments, "item")
        is_single = len(arguments.all()) == len(arguments.positional) == 1
        source = arguments.positional[0] if is_single else news
        is_formula = isinstance(receiver, Term) or (isinstance(source, Term) and source.varies)
        whole = replace(receiver, origin=None) if isinstance(receiver, Thing) else receiver
        if is_formula and (terms := as_terms(whole, source)):
            self.bind(node, call(operator.or_, *terms), scope)
        elif isinstance(holder := self.holder(node, scope), Thing):
            if not (isinstance(source, Thing) and source.shape):
                holder.shape = None
            for step, shadow in news.fields.items():
                self.store(holder.fields, step, shadow)

    def _mark(self, node: ast.expr, inputs: list[Shadow], scope: Scope) -> None:
        if isinstance(holder := self.holder(node, scope), Thing):
            holder.shape = None
            for mark, shadow in derived(inputs, by_call=True).fields.items():
                self.store(holder.fields, mark, shadow)


def anchored(shadow: Shadow, scope: Scope, name: str) -> Shadow:
    """Tie a shadow to a real variable, whose value can then stand in for working it out."""
    if scope.live is None:
        return shadow
    if isinstance(shadow, Term):
        if shadow.varies or not shadow.is_live:
            return shadow
        shadow = Thing(backup=shadow)
    if shadow.origin is None:
        shadow.origin = Term("live", scope, name, shadow)
    return shadow
