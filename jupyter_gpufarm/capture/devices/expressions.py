"""The shadow of an expression."""

from __future__ import annotations

import ast
import builtins
import operator
import sys
from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any

from . import known_calls
from .abstract_values import HOME, Scope, Shadow, Term, Thing, as_terms, call, module, value, varies
from .folding import NOTHING
from .known_calls import derived
from .operations import apply, class_member, decorators_of, either, item_step, operate, part_of

_PROPERTIES = {"property", "cached_property"}


class Expressions(ABC):
    @abstractmethod
    def call(self, node: ast.Call, scope: Scope) -> Shadow: ...

    @abstractmethod
    def invoke(self, function: Shadow, arguments: known_calls.Arguments) -> Shadow: ...

    @abstractmethod
    def bind(self, target: ast.expr, shadow: Shadow, scope: Scope) -> None: ...

    @abstractmethod
    def module_scope(self, name: str) -> Scope | None:
        """The variables of a local module; None for any other."""

    def evaluate(self, node: ast.AST, scope: Scope) -> Shadow:
        def of(child: ast.AST) -> Shadow:
            return self.evaluate(child, scope)

        match node:
            case ast.Constant(constant):
                return value(constant)
            case ast.Name(name):
                return self.lookup(name, scope)
            case ast.Attribute(holder, name):
                return self.attribute(of(holder), name)
            case ast.Subscript(holder, key):
                return self.item(of(holder), of(key))
            case ast.Call():
                return self.call(node, scope)
            case ast.Lambda():
                return self.function(node, scope)
            case ast.NamedExpr(target, source):
                self.bind(target, shadow := of(source), scope)
                return shadow
            case ast.IfExp(test, then, otherwise):
                return either(of(test), of(then), of(otherwise))
            case ast.BoolOp(op, operands):
                *firsts, result = map(of, operands)
                for each in reversed(firsts):
                    sides = (result, each) if isinstance(op, ast.And) else (each, result)
                    result = either(each, *sides)
                return result
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return operate(op, of(left), of(right))
            case ast.UnaryOp(op, operand):
                return operate(op, of(operand))
            case ast.JoinedStr(parts) if terms := as_terms(*map(of, parts)):
                return call(str.join, value(""), Term("list", *terms))
            case ast.FormattedValue(inner, -1, spec):
                return apply(format, of(inner), of(spec) if spec else value(""))
            case ast.List(items) | ast.Tuple(items) if not _any_starred(items):
                fields = {("item", index): of(each) for index, each in enumerate(items)}
                return Thing(dict(fields), shape=list if isinstance(node, ast.List) else tuple)
            case ast.Dict():
                return self._dict(node, scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node, scope)
        children = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return derived(map(of, children))

    def lookup(self, name: str, scope: Scope) -> Shadow:
        owner = scope.owner_of(name)
        if name in owner.names:
            return owner.names[name]
        live = owner.live or {}
        if name not in live and hasattr(builtins, name):
            return call(getattr, module("builtins"), value(name), dotted=f"builtins.{name}")
        for star in reversed(owner.stars):
            if getattr(sys.modules.get(star.dotted), name, NOTHING) is live.get(name):
                return self.attribute(star, name)
        if type(live.get(name)) is ModuleType:
            return module(live[name].__name__)
        thing = owner.names[name] = Thing()
        thing.origin = Term("live", owner, name, thing) if owner.live is not None else None
        return thing

    def attribute(self, holder: Shadow, name: str) -> Shadow:
        if isinstance(holder, Thing):
            return self._member(holder, name)
        dotted = f"{holder.dotted}.{name}" if holder.dotted else ""
        if holder.op == "module":
            member = getattr(sys.modules.get(holder.dotted), "__dict__", {}).get(name)
            if member is not None and member is sys.modules.get(dotted):
                return module(dotted, holder.varies)
            if scope := self.module_scope(holder.dotted):
                return self.lookup(name, scope)
        is_fact = dotted in known_calls.BUILD_FACTS
        return call(getattr, holder, value(name), dotted=dotted, varies=is_fact)

    def item(self, holder: Shadow, key: Shadow) -> Shadow:
        if isinstance(holder, Thing) and not varies(key):
            step = item_step(key)
            return part_of(holder, step, holder.fields.get(step), operator.getitem, key)
        return apply(operator.getitem, holder, key)

    def function(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Thing:
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        defaults = [
            *zip(reversed(names), reversed(node.args.defaults), strict=False),
            *zip((each.arg for each in node.args.kwonlyargs), node.args.kw_defaults, strict=True),
        ]
        fields = {("default", name): self.evaluate(each, scope) for name, each in defaults if each}
        while scope.is_class and scope.parent:
            scope = scope.parent
        return Thing(dict(fields), definition=(node, scope))

    def _member(self, holder: Thing, name: str) -> Shadow:
        step = ("attr", name)
        found = holder.fields.get(step)
        if found is None and name == "device" and isinstance(home := holder.fields.get(HOME), Term):
            return Term("call", self.attribute(module("torch"), "device"), value({}), home)
        if found is None and name in known_calls.OFF_DEVICE:
            return Thing() if varies(holder) else part_of(holder, step, None, getattr, value(name))
        found = found or class_member(holder.kind or holder, name)
        if holder.kind and isinstance(found, Thing) and decorators_of(found) & _PROPERTIES:
            return self.invoke(found, known_calls.Arguments([holder]))
        return part_of(holder, step, found, getattr, value(name))

    def _dict(self, node: ast.Dict, scope: Scope) -> Thing:
        result = Thing(shape=dict)
        for key, each in zip(node.keys, node.values, strict=True):
            shadow = self.evaluate(each, scope)
            step = item_step(self.evaluate(key, scope)) if key else None
            if step:
                result.fields[step] = shadow
            else:
                result.shape = None
                spread = shadow if isinstance(shadow, Thing) and not key else derived([shadow])
                result.fields.update(spread.fields)
        return result

    def _comprehension(self, node: Any, scope: Scope) -> Thing:
        inner, inputs = Scope(None, scope), []
        for loop in node.generators:
            inputs.append(derived([self.evaluate(loop.iter, inner)]))
            self.bind(loop.target, derived(inputs[-1:]), inner)
        element = self.evaluate(getattr(node, "elt", None) or node.value, inner)
        lost_inputs = [each for each in inputs if HOME not in each.fields]
        return derived([*lost_inputs, element])


def _any_starred(items: list[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in items)
