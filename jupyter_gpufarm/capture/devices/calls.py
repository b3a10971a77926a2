"""The shadow of a call. The user's own functions and classes are read through."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from . import known_calls
from .abstract_values import LOST, Scope, Shadow, Term, Thing, last_name, value, varies
from .bindings import Bindings
from .known_calls import Arguments, derived
from .operations import class_member, decorators_of

RETURN = "<return>"
_DEEPEST = 8
_MOST_CALLS = 5000


class Calls(Bindings):
    def __init__(self) -> None:
        super().__init__()
        self._stack: list[ast.AST] = []
        self._calls = 0

    @abstractmethod
    def run(self, body: Sequence[ast.stmt], scope: Scope) -> None: ...

    def call(self, node: ast.Call, scope: Scope) -> Shadow:
        arguments = self.arguments(node, scope)
        if not isinstance(node.func, ast.Attribute):
            if last_name(node.func) == "super" and scope.method:
                return Thing(kind=Thing(bases=scope.method[0].bases), receiver=scope.method[1])
            if last_name(node.func) == "setattr" and len(node.args) == 3:
                self._setattr(node, arguments.positional[2], scope)
            match last_name(node.func), arguments.positional:
                case "getattr", [Term(op="module") as holder, Term(op="value", parts=[str(name)])]:
                    return self.attribute(holder, name)
            return self.invoke(self.evaluate(node.func, scope), arguments)
        name, receiver = node.func.attr, self.evaluate(node.func.value, scope)
        if name == "__setattr__" and len(node.args) == 3:
            self._setattr(node, arguments.positional[2], scope)
        if isinstance(receiver, Term) and receiver.dotted:
            return self.invoke(self.attribute(receiver, name), arguments)
        if isinstance(receiver, Thing):
            method = class_member(receiver.kind or receiver, name)
            if isinstance(method, Thing) and method.definition:
                return self._call_method(method, receiver, arguments)
        self._mutate(node.func, receiver, arguments, scope)
        return known_calls.call_method(receiver, name, arguments)

    def arguments(self, node: ast.Call, scope: Scope) -> Arguments:
        arguments = Arguments()
        for each in node.args:
            is_known = not (isinstance(each, ast.Starred) or arguments.spread)
            (arguments.positional if is_known else arguments.spread).append(
                self.evaluate(each, scope)
            )
        for keyword in node.keywords:
            shadow = self.evaluate(keyword.value, scope)
            if keyword.arg:
                arguments.keywords[keyword.arg] = shadow
            elif isinstance(shadow, Thing) and LOST not in shadow.fields and varies(shadow):
                steps = [step for step in shadow.fields if isinstance(step, tuple)]
                arguments.keywords.update({str(step[1]): shadow.fields[step] for step in steps})
            else:
                arguments.spread.append(shadow)
        return arguments

    def invoke(self, function: Shadow, arguments: Arguments) -> Shadow:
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
            shadow = given.pop(name, None) or default or derived(arguments.spread)
            self.bind(ast.Name(name), shadow, scope)
        if spec.vararg:
            scope.names[spec.vararg.arg] = derived(arguments.positional[len(names) :], by_call=True)
        if spec.kwarg:
            scope.names[spec.kwarg.arg] = Thing({("item", k): v for k, v in given.items()})

    def _read_through(self, function: Thing, arguments: Arguments) -> Shadow:
        assert function.definition
        node, parent = function.definition
        scope = Scope(None, parent)
        if function.kind and arguments.positional:
            scope.method = (function.kind, arguments.positional[0])
        self.enter(function, arguments, scope)
        if isinstance(node, ast.Lambda):
            return self.evaluate(node.body, scope)
        self.run(node.body, scope)
        return scope.names.get(RETURN) or value(None)

    def _call_method(self, method: Thing, receiver: Thing, arguments: Arguments) -> Shadow:
        decorators = decorators_of(method)
        first: list[Shadow] = []
        if "classmethod" in decorators:
            first = [receiver.kind or receiver]
        elif receiver.kind and "staticmethod" not in decorators:
            first = [receiver.receiver or receiver]
        return self.invoke(method, replace(arguments, positional=first + arguments.positional))

    def _instance(self, kind: Thing, arguments: Arguments) -> Thing:
        instance = Thing(kind=kind)
        init = class_member(kind, "__init__")
        if isinstance(init, Thing) and init.definition:
            self._call_method(init, instance, arguments)
            return instance
        names = declared_fields(kind)
        if not names:  # the constructor is a library's
            return replace(derived(arguments.all(), by_call=True), kind=kind)
        instance.fields.update(derived(arguments.spread).fields)
        given = dict(zip(names, arguments.positional, strict=False)) | arguments.keywords
        for name in names:
            shadow = given.get(name) or class_member(kind, name)
            if isinstance(shadow, Thing) and "factory" in shadow.fields:
                shadow = self.invoke(shadow.fields["factory"], Arguments())
            if shadow:
                instance.fields["attr", name] = shadow
        after = class_member(kind, "__post_init__")
        if isinstance(after, Thing) and after.definition:
            self._call_method(after, instance, Arguments())
        return instance


def declared_fields(kind: Thing) -> list[str]:
    """The annotated names of a class and its bases: the fields of a dataclass or its kin."""
    inherited = [declared_fields(base) for base in reversed(kind.bases) if isinstance(base, Thing)]
    body = kind.definition[0].body if kind.definition else []
    own = [
        last_name(each.target)
        for each in (body if isinstance(body, list) else [])
        if isinstance(each, ast.AnnAssign) and "ClassVar" not in ast.unparse(each.annotation)
    ]
    return list(dict.fromkeys(name for names in (*inherited, own) for name in names))
