"""Reads all that ran before the launch: cells or a script, then the calls still under way."""

import ast
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import FrameType
from typing import Any

from .. import origins
from ..sources import definition_of, history_of, text_of
from ..syntax import last_name, names_in, parse
from .abstract_values import Scope, Thing, Value
from .executor import Executor, wrapped_code
from .known_calls import Arguments


class Trace:
    """Finds that code and feeds it to an `Executor`. `Fitting` reads the resulting scopes."""

    def __init__(self, main: Mapping[str, Any]) -> None:
        self.executor = Executor(self._module_scope)
        self._values = self.executor.values
        self.launched: list[Value] = []  # the first arguments of the launching call
        self._scopes: dict[int, Scope] = {}
        self._frames = list(origins.user_frames())[::-1]
        self._pending: list[tuple[Value, Arguments]] = []  # the calls of the statement under way
        self.roots = [self.scope_of(main)]
        for frame in self._frames:
            if frame.f_code.co_name != "<module>":
                self._enter(frame)

    def _module_scope(self, name: str) -> Scope | None:
        variables = getattr(sys.modules.get(name), "__dict__", None)
        if variables is None or not (id(variables) in self._scopes or origins.is_local(name)):
            return None
        return self.scope_of(variables)

    def scope_of(self, variables: Mapping[str, Any], filename: str = "") -> Scope:
        if id(variables) in self._scopes:
            return self._scopes[id(variables)]
        scope = self._scopes[id(variables)] = Scope(variables)
        # A module is read only once, so the branch that first needs it must not undo its stores.
        branches = self.executor.branches
        outer, branches.open = branches.open, []
        *earlier, last = history_of(variables) or [text_of(filename)]
        for source in earlier:
            self._run_safely(parse(source).body, scope)
        self._run_until(parse(last).body, self._line_in(last, variables), scope)
        branches.open = outer
        return scope

    def _line_in(self, source: str, variables: Mapping[str, Any]) -> int:
        for frame in self._frames:
            is_top = frame.f_globals is variables and frame.f_code.co_name == "<module>"
            if is_top and text_of(frame.f_code.co_filename).strip() == source.strip():
                return frame.f_lineno
        return sys.maxsize

    def _enter(self, frame: FrameType) -> None:
        node = definition_of(frame.f_code)
        if not isinstance(node, ast.FunctionDef):
            return
        parent = self.scope_of(frame.f_globals)
        function, arguments = Thing(definition=(node, parent)), Arguments()
        for callee, given in self._pending:
            if isinstance(callee, Thing) and callee.definition and callee.definition[0] is node:
                function, arguments, parent = callee, given, callee.definition[1]
        scope = Scope(dict(frame.f_locals), parent)
        self._values.enter(function, arguments, scope)
        self._run_until(node.body, frame.f_lineno, scope)
        self.roots += [scope, self.scope_of(frame.f_globals)]

    def _run_until(self, body: Sequence[ast.stmt], line: int, scope: Scope) -> None:
        for node in body:
            is_magic = isinstance(node, ast.Expr) and wrapped_code(node.value) is not None
            if (node.end_lineno or 0) < line or is_magic:
                self._run_safely([node], scope)
                continue
            if block := next((each for each in _blocks(node) if _spans(each, line)), None):
                if isinstance(node, ast.For):  # its target is bound, and its body is under way
                    self._values.bind(node.target, self._values.derive(node.iter, scope), scope)
                self._run_until(block, line, scope)
            else:
                self._note_calls(node, scope)
            return

    def _run_safely(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        for node in body:
            try:
                self.executor.execute(node, scope)
            except RecursionError:
                # Forget what it assigns. `Fitting` then warns of any device among those names.
                for name in names_in(ast.walk(node), ast.Store):
                    self._values.bind(ast.Name(name), Thing(), scope)

    def _note_calls(self, statement: ast.stmt, scope: Scope) -> None:
        self._pending = []
        for node in ast.walk(statement):
            if isinstance(node, ast.Call):
                arguments = self._values.arguments(node, scope)
                self._pending.append((self._values.evaluate(node.func, scope), arguments))
                if last_name(node.func) in ("launch", "snapshot"):
                    code = arguments.keywords.get("code")
                    self.launched += [code] if code else arguments.positional[:1]


def _blocks(node: ast.stmt) -> Iterator[list[ast.stmt]]:
    for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        for name in ("body", "orelse", "finalbody"):
            if block := getattr(holder, name, None):
                yield block


def _spans(block: list[ast.stmt], line: int) -> bool:
    return block[0].lineno <= line <= (block[-1].end_lineno or 0)
