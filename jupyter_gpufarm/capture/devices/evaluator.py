"""Gives each expression an abstract value, and stores the values that the code assigns."""

import ast
import builtins
import operator
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from ..syntax import last_name
from . import known_calls
from .abstract_values import (
    HOME,
    LOST,
    Scope,
    Term,
    Thing,
    Value,
    as_term,
    as_terms,
    call,
    constant,
    module,
    varies,
)
from .folding import NOTHING
from .known_calls import Arguments, derived
from .operations import Branches, apply, either, item_step, operate, part_of

RETURN = "<return>"  # the name under which a scope keeps its function's result
_PROPERTIES = {"property", "cached_property"}
_DEEPEST = 8
_MOST_CALLS = 5000


class Evaluator:
    """Evaluates expressions, calls and assignments, for the `Executor` that owns it.

    `run` reads the body of a called function. `module_scope` gives the variables of a local module,
    and None for any other.
    """

    def __init__(
        self,
        branches: Branches,
        run: Callable[[Sequence[ast.stmt], Scope], None],
        module_scope: Callable[[str], Scope | None],
    ) -> None:
        self.overrides: dict[tuple[str, str], Scope] = {}  # `local_module.name = ...`, and by whom
        self._store, self._run, self._module_scope = branches.store, run, module_scope
        self._stack: list[ast.AST] = []
        self._calls = 0

    def evaluate(self, node: ast.AST, scope: Scope) -> Value:
        def of(child: ast.AST) -> Value:
            return self.evaluate(child, scope)

        match node:
            case ast.Constant(literal):
                return constant(literal)
            case ast.Name(name):
                return self._lookup(name, scope)
            case ast.Attribute(holder, name):
                return self.attribute(of(holder), name)
            case ast.Subscript(holder, key):
                return self._item(of(holder), of(key))
            case ast.Call():
                return self._call(node, scope)
            case ast.Lambda():
                return self.function(node, scope)
            case ast.NamedExpr(target, source):
                self.bind(target, value := of(source), scope)
                return value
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
                return call(str.join, constant(""), Term("list", *terms))
            case ast.FormattedValue(inner, -1, spec):
                return apply(format, of(inner), of(spec) if spec else constant(""))
            case ast.List(items) | ast.Tuple(items) if not _any_starred(items):
                fields = {("item", index): of(each) for index, each in enumerate(items)}
                return Thing(dict(fields), shape=list if isinstance(node, ast.List) else tuple)
            case ast.Dict():
                return self._dict(node, scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node, scope)
        children = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return derived(map(of, children))

    def derive(self, node: ast.AST, scope: Scope) -> Thing:
        """Return a value that comes from `node` by unknown steps, as a loop's variable does."""
        return derived([self.evaluate(node, scope)])

    def _lookup(self, name: str, scope: Scope) -> Value:
        owner = scope.owner_of(name)
        if name in owner.names:
            return owner.names[name]
        live = owner.live or {}
        if name not in live and hasattr(builtins, name):
            return call(getattr, module("builtins"), constant(name), dotted=f"builtins.{name}")
        for star in reversed(owner.stars):
            if getattr(sys.modules.get(star.dotted), name, NOTHING) is live.get(name):
                return self.attribute(star, name)
        if type(live.get(name)) is ModuleType:
            return module(live[name].__name__)
        thing = owner.names[name] = Thing()
        thing.origin = Term("live", owner, name, thing) if owner.live is not None else None
        return thing

    def attribute(self, holder: Value, name: str) -> Value:
        if isinstance(holder, Thing):
            return self._member(holder, name)
        dotted = f"{holder.dotted}.{name}" if holder.dotted else ""
        if holder.op == "module":
            member = getattr(sys.modules.get(holder.dotted), "__dict__", {}).get(name)
            if member is not None and member is sys.modules.get(dotted):
                return module(dotted, holder.varies)
            if scope := self._module_scope(holder.dotted):
                return self._lookup(name, scope)
        is_fact = dotted in known_calls.BUILD_FACTS
        return call(getattr, holder, constant(name), dotted=dotted, varies=is_fact)

    def _item(self, holder: Value, key: Value) -> Value:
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

    def _member(self, holder: Thing, name: str) -> Value:
        step = ("attr", name)
        found = holder.fields.get(step)
        if found is None and name == "device" and isinstance(home := holder.fields.get(HOME), Term):
            return Term("call", self.attribute(module("torch"), "device"), constant({}), home)
        if found is None and name in known_calls.OFF_DEVICE:
            if varies(holder):
                return Thing()
            return part_of(holder, step, None, getattr, constant(name))
        found = found or (holder.kind or holder).class_member(name)
        if holder.kind and isinstance(found, Thing) and found.decorators() & _PROPERTIES:
            return self._invoke(found, Arguments([holder]))
        return part_of(holder, step, found, getattr, constant(name))

    def _dict(self, node: ast.Dict, scope: Scope) -> Thing:
        result = Thing(shape=dict)
        for key, each in zip(node.keys, node.values, strict=True):
            value = self.evaluate(each, scope)
            step = item_step(self.evaluate(key, scope)) if key else None
            if step:
                result.fields[step] = value
            else:
                result.shape = None
                spread = value if isinstance(value, Thing) and not key else derived([value])
                result.fields.update(spread.fields)
        return result

    def _comprehension(self, node: Any, scope: Scope) -> Thing:
        inner, inputs = Scope(None, scope), []
        for loop in node.generators:
            inputs.append(self.derive(loop.iter, inner))
            self.bind(loop.target, derived(inputs[-1:]), inner)
        element = self.evaluate(getattr(node, "elt", None) or node.value, inner)
        lost_inputs = [each for each in inputs if HOME not in each.fields]
        return derived([*lost_inputs, element])

    # Calls. The user's own functions and classes are read; `known_calls` covers the libraries'.

    def _call(self, node: ast.Call, scope: Scope) -> Value:
        arguments = self.arguments(node, scope)
        if not isinstance(node.func, ast.Attribute):
            if last_name(node.func) == "super" and scope.method:
                return Thing(kind=Thing(bases=scope.method[0].bases), receiver=scope.method[1])
            if last_name(node.func) == "setattr" and len(node.args) == 3:
                self._setattr(node, arguments.positional[2], scope)
            match last_name(node.func), arguments.positional:
                case "getattr", [Term(op="module") as holder, Term(op="value", parts=[str(name)])]:
                    return self.attribute(holder, name)
            return self._invoke(self.evaluate(node.func, scope), arguments)
        name, receiver = node.func.attr, self.evaluate(node.func.value, scope)
        if name == "__setattr__" and len(node.args) == 3:
            self._setattr(node, arguments.positional[2], scope)
        if isinstance(receiver, Term) and receiver.dotted:
            return self._invoke(self.attribute(receiver, name), arguments)
        if isinstance(receiver, Thing):
            method = (receiver.kind or receiver).class_member(name)
            if isinstance(method, Thing) and method.definition:
                return self._call_method(method, receiver, arguments)
        self._mutate(node.func, receiver, arguments, scope)
        return known_calls.call_method(receiver, name, arguments)

    def arguments(self, node: ast.Call, scope: Scope) -> Arguments:
        arguments = Arguments()
        for each in node.args:
            is_spread = isinstance(each, ast.Starred) or arguments.spread
            group = arguments.spread if is_spread else arguments.positional
            group.append(self.evaluate(each, scope))
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            if keyword.arg:
                arguments.keywords[keyword.arg] = value
            elif isinstance(value, Thing) and LOST not in value.fields and varies(value):
                steps = [step for step in value.fields if isinstance(step, tuple)]
                arguments.keywords.update({str(step[1]): value.fields[step] for step in steps})
            else:
                arguments.spread.append(value)
        return arguments

    def _invoke(self, function: Value, arguments: Arguments) -> Value:
        if not (isinstance(function, Thing) and function.definition):
            return known_calls.call_function(function, arguments)
        node = function.definition[0]
        self._calls += 1
        if node in self._stack or len(self._stack) >= _DEEPEST or self._calls > _MOST_CALLS:
            return derived(arguments.all(), by_call=True)
        self._stack.append(node)
        try:
            if isinstance(node, ast.ClassDef):
                return self._instance(function, arguments)
            result = self._read_through(function, arguments)
        finally:
            self._stack.pop()
        if isinstance(result, Thing) and LOST in result.fields:
            result.retry = known_calls.pure_call(function, arguments, is_probe=True)
        return result

    def enter(self, function: Thing, arguments: Arguments, scope: Scope) -> None:
        """Bind the parameters of a function in its new scope."""
        assert function.definition
        spec = function.definition[0].args
        names = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        given = dict(zip(names, arguments.positional, strict=False)) | arguments.keywords
        for name in (*names, *(each.arg for each in spec.kwonlyargs)):
            default = None if arguments.spread else function.fields.get(("default", name))
            value = given.pop(name, None) or default or derived(arguments.spread)
            self.bind(ast.Name(name), value, scope)
        if spec.vararg:
            scope.names[spec.vararg.arg] = derived(arguments.positional[len(names) :], by_call=True)
        if spec.kwarg:
            scope.names[spec.kwarg.arg] = Thing({("item", k): v for k, v in given.items()})

    def _read_through(self, function: Thing, arguments: Arguments) -> Value:
        assert function.definition
        node, parent = function.definition
        scope = Scope(None, parent)
        if function.kind and arguments.positional:
            scope.method = (function.kind, arguments.positional[0])
        self.enter(function, arguments, scope)
        if isinstance(node, ast.Lambda):
            return self.evaluate(node.body, scope)
        self._run(node.body, scope)
        return scope.names.get(RETURN) or constant(None)

    def _call_method(self, method: Thing, receiver: Thing, arguments: Arguments) -> Value:
        decorators = method.decorators()
        first: list[Value] = []
        if "classmethod" in decorators:
            first = [receiver.kind or receiver]
        elif receiver.kind and "staticmethod" not in decorators:
            first = [receiver.receiver or receiver]
        return self._invoke(method, replace(arguments, positional=first + arguments.positional))

    def _instance(self, kind: Thing, arguments: Arguments) -> Thing:
        instance = Thing(kind=kind)
        init = kind.class_member("__init__")
        if isinstance(init, Thing) and init.definition:
            self._call_method(init, instance, arguments)
            return instance
        names = declared_fields(kind)
        if not names:  # the constructor is a library's
            return replace(derived(arguments.all(), by_call=True), kind=kind)
        instance.fields.update(derived(arguments.spread).fields)
        given = dict(zip(names, arguments.positional, strict=False)) | arguments.keywords
        for name in names:
            value = given.get(name) or kind.class_member(name)
            if isinstance(value, Thing) and "factory" in value.fields:
                value = self._invoke(value.fields["factory"], Arguments())
            if value:
                instance.fields["attr", name] = value
        after = kind.class_member("__post_init__")
        if isinstance(after, Thing) and after.definition:
            self._call_method(after, instance, Arguments())
        return instance

    # Assignments: to variables, to fields, and by methods that change their receiver.

    def bind(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                if name in scope.outer_names and scope.parent:
                    scope = scope.parent.owner_of(name)
                self._store(scope.names, name, anchored(value, scope, name))
            case ast.Tuple(items) | ast.List(items):
                has_star = _any_starred(items)
                for index, each in enumerate(items):
                    part = derived([value]) if has_star else self._item(value, constant(index))
                    self.bind(each.value if isinstance(each, ast.Starred) else each, part, scope)
            case ast.Attribute(base) | ast.Subscript(base):
                self._bind_part(base, self._step(target, scope), value, scope)

    def holder(self, node: ast.expr, scope: Scope) -> Value:
        """Evaluate `node`, and link the result to its parent, so that changes to it show there."""
        value = self.evaluate(node, scope)
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(value, Thing):
            parent, step = self.holder(node.value, scope), self._step(node, scope)
            if isinstance(parent, Thing) and step and parent.fields.get(step) is not value:
                parent.fields[step], value.is_opened = value, True
        return value

    def _step(self, node: ast.Attribute | ast.Subscript, scope: Scope) -> tuple[str, Any] | None:
        if isinstance(node, ast.Attribute):
            return "attr", node.attr
        return item_step(self.evaluate(node.slice, scope))

    def _bind_part(self, base: ast.expr, step: Any, value: Value, scope: Scope) -> None:
        holder = self.holder(base, scope)
        if isinstance(holder, Thing) and step:
            self._store(holder.fields, step, value)
        elif isinstance(holder, Thing):
            self._mark(base, [value], scope)
        elif holder.op == "module" and step and (local := self._module_scope(holder.dotted)):
            self.bind(ast.Name(step[1]), value, local)
            self.overrides[holder.dotted, step[1]] = scope
        elif not holder.dotted:
            term = as_term(value) if step and step[0] == "item" else None
            merged = term and call(operator.or_, holder, Term("dict", constant(step[1]), term))
            self.bind(base, merged or derived([holder, value]), scope)

    def _setattr(self, node: ast.Call, value: Value, scope: Scope) -> None:
        holder, name = node.args[:2]
        if isinstance(name, ast.Constant):
            self.bind(ast.Attribute(holder, str(name.value)), value, scope)
        elif varies(value):
            self._mark(holder, [value], scope)

    def _mutate(
        self, method: ast.Attribute, receiver: Value, arguments: Arguments, scope: Scope
    ) -> None:
        """Apply `cfg.update(...)` and similar methods to their receiver."""
        if method.attr == "add_argument" and (found := known_calls.flag_default(arguments)):
            if isinstance(receiver, Thing):
                flags = receiver.fields.setdefault("flags", Thing())
                assert isinstance(flags, Thing)
                flags.fields["attr", found[0]] = found[1]
        elif method.attr == "update":
            self._update(method.value, receiver, arguments, scope)
        elif method.attr in ("append", "extend", "insert", "setdefault", "add"):
            self._mark(method.value, arguments.all(), scope)

    def _update(self, node: ast.expr, receiver: Value, arguments: Arguments, scope: Scope) -> None:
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
            for step, value in news.fields.items():
                self._store(holder.fields, step, value)

    def _mark(self, node: ast.expr, inputs: list[Value], scope: Scope) -> None:
        if isinstance(holder := self.holder(node, scope), Thing):
            holder.shape = None
            for mark, value in derived(inputs, by_call=True).fields.items():
                self._store(holder.fields, mark, value)


def anchored(value: Value, scope: Scope, name: str) -> Value:
    """Link `value` to a real variable, so that it can be read there and need not be computed."""
    if scope.live is None:
        return value
    if isinstance(value, Term):
        if value.varies or not value.is_live:
            return value
        value = Thing(backup=value)
    if value.origin is None:
        value.origin = Term("live", scope, name, value)
    return value


def declared_fields(kind: Thing) -> list[str]:
    """List the annotated names of a class and its bases, such as a dataclass's fields."""
    inherited = [declared_fields(base) for base in reversed(kind.bases) if isinstance(base, Thing)]
    body = kind.definition[0].body if kind.definition else []
    own = [
        last_name(each.target)
        for each in (body if isinstance(body, list) else [])
        if isinstance(each, ast.AnnAssign) and "ClassVar" not in ast.unparse(each.annotation)
    ]
    return list(dict.fromkeys(name for names in (*inherited, own) for name in names))


def _any_starred(items: list[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in items)
