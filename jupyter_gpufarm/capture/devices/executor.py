"""Reads statements and control flow, and updates the abstract values of variables."""

import ast
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..modules import absolute
from ..syntax import last_name, parse
from . import known_calls
from .abstract_values import (
    HOME,
    LOST,
    UNSET,
    Scope,
    Term,
    Thing,
    Value,
    as_term,
    constant,
    module,
    varies,
)
from .evaluator import RETURN, Evaluator, anchored, declared_fields
from .folding import peek
from .known_calls import Arguments, derived
from .operations import Branches, Stores, operate

_WRAPPING_MAGICS = {"time", "capture", "prun"}
_MOST_FORKS = 2000


class Executor:
    """Applies statements to a scope, for `Trace`. It follows both sides of each branch."""

    def __init__(self, module_scope: Callable[[str], Scope | None]) -> None:
        self.branches = Branches()
        self.values = Evaluator(self.branches, self.run, module_scope)
        self.default_device = False  # whether `torch.set_default_device` depends on the hardware
        self._probes: list[Term] = []  # what the enclosing `try` has attempted
        self._forks = 0

    def run(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        for index, node in enumerate(body):
            if RETURN in scope.names:
                return
            if isinstance(node, ast.If | ast.Try) and self._may_return(node, scope):
                # What follows runs only in the branches that did not return.
                self._branch(node, list(body[index + 1 :]), scope)
                return
            self.execute(node, scope)

    def execute(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Assign(targets, source):
                value = self._attempt(source, scope)
                for each in targets:
                    self.values.bind(each, value, scope)
            case ast.AnnAssign(target, _, ast.expr() as source):
                self.values.bind(target, self._attempt(source, scope), scope)
            case ast.AugAssign(target, op, source):
                operands = self.values.evaluate(target, scope), self.values.evaluate(source, scope)
                self.values.bind(target, operate(op, *operands), scope)
            case ast.Expr(source):
                self._effect(source, scope)
            case ast.Assert(test):
                term = as_term(self.values.evaluate(test, scope))
                if term and term.varies and self.branches.open:
                    self._probes.append(Term("if", term, constant(True), UNSET))
            case ast.Raise():
                self._probes.append(UNSET)
            case ast.Return(source):
                value = self._attempt(source or ast.Constant(None), scope)
                self.branches.store(scope.names, RETURN, value)
            case ast.If() | ast.Try():
                self._branch(node, [], scope)
            case ast.With(items, body):
                for item in items:
                    if item.optional_vars:
                        value = self.values.derive(item.context_expr, scope)
                        self.values.bind(item.optional_vars, value, scope)
                self.run(body, scope)
            case ast.For(target, source, body):
                self.values.bind(target, self.values.derive(source, scope), scope)
                self._loop(body, scope)
            case ast.While(_, body):
                self._loop(body, scope)
            case ast.Match(subject, cases):
                matched = self.values.derive(subject, scope)
                self._loop([each for case in cases for each in case.body], scope, matched)
            case ast.FunctionDef():
                self._define(node, self.values.function(node, scope), scope)
            case ast.ClassDef():
                self._define(node, self._class(node, scope), scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Global(names) | ast.Nonlocal(names):
                scope.outer_names.update(names)
            case ast.Delete(targets):
                for each in targets:
                    self.values.bind(each, Thing(), scope)

    def _attempt(self, node: ast.expr, scope: Scope) -> Value:
        value = self.values.evaluate(node, scope)
        if self.branches.open and isinstance(value, Term) and value.varies:
            self._probes.append(value)
        elif self.branches.open and isinstance(value, Thing) and _asks_for_cuda(node, value):
            is_available = self.values.attribute(module("torch.cuda"), "is_available")
            test = known_calls.call_function(is_available, Arguments())
            self._probes.append(Term("if", test, constant(True), UNSET))
        return value

    def _effect(self, node: ast.expr, scope: Scope) -> None:
        if script := _script_run_by(node):
            return self.run(parse(script.read_bytes()).body, scope)
        if (wrapped := wrapped_code(node)) is not None:
            return self.run(wrapped, scope)
        value = self._attempt(node, scope)
        if isinstance(node, ast.Call) and last_name(node.func).startswith("set_default_"):
            self.default_device |= varies(value)
        # `model.to(device).eval()` moves the model itself; a tensor would stay where it was.
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            name, node = node.func.attr, node.func.value
            holder = self.values.holder(node, scope) if name in ("to", "cuda", "cpu") else None
            if isinstance(holder, Thing):
                home = value.fields.get(HOME) if isinstance(value, Thing) else None
                if not hasattr(type(peek(holder.origin or UNSET)), "data_ptr"):
                    if home or name == "cpu":
                        self.branches.store(holder.fields, HOME, home or constant("cpu"))
                    elif isinstance(value, Thing) and LOST in value.fields:
                        self.branches.store(holder.fields, LOST, constant(True))

    def _define(self, node: ast.FunctionDef | ast.ClassDef, thing: Thing, scope: Scope) -> None:
        decorators = [self.values.evaluate(each, scope) for each in node.decorator_list]
        if any(varies(each) and not getattr(each, "definition", None) for each in decorators):
            thing.fields[LOST] = constant(True)
        self.values.bind(ast.Name(node.name), thing, scope)

    def _class(self, node: ast.ClassDef, scope: Scope) -> Thing:
        body = Scope(None, scope, is_class=True)
        self.run(node.body, body)
        kind = Thing({("attr", name): each for name, each in body.names.items()})
        kind.definition = (node, scope)
        kind.bases = tuple(self.values.evaluate(base, scope) for base in node.bases)
        for each in body.names.values():
            if isinstance(each, Thing) and each.definition and each.definition[0] in node.body:
                each.kind = kind if isinstance(each.definition[0], ast.FunctionDef) else None
        is_dataclass = any("dataclass" in ast.unparse(each) for each in node.decorator_list)
        if is_dataclass and "__init__" not in body.names:
            members = {("default", name): kind.class_member(name) for name in declared_fields(kind)}
            defaults = {step: each for step, each in members.items() if isinstance(each, Term)}
            kind.fields["attr", "__init__"] = Thing(dict(defaults))
        return kind

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            name = alias.name
            if isinstance(node, ast.ImportFrom):
                package = (scope.owner_of("").live or {}).get("__package__") or ""
                name = absolute(node.level, node.module or "", package)
            top = name.partition(".")[0]
            is_probe = top in known_calls.GPU_PACKAGES and bool(self.branches.open)
            source = module(name, is_probe)
            if self.branches.open:
                imported = constant(True) if name in sys.modules else UNSET
                self._probes.append(source if is_probe else imported)
            if alias.name == "*":
                scope.stars.append(source)
            elif isinstance(node, ast.ImportFrom):
                member = self.values.attribute(source, alias.name)
                self.values.bind(ast.Name(alias.asname or alias.name), member, scope)
            else:
                bound = source if alias.asname else module(top, is_probe)
                self.values.bind(ast.Name(alias.asname or top), bound, scope)

    def _branch(self, node: ast.If | ast.Try, rest: list[ast.stmt], scope: Scope) -> None:
        if isinstance(node, ast.If):
            test = self.values.evaluate(node.test, scope)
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
                test = constant(True)  # code that works here works with a GPU too
        self.branches.merge(test, then, otherwise)

    def _watch(
        self, body: list[ast.stmt], rest: list[ast.stmt], scope: Scope
    ) -> tuple[Stores, list[Term]]:
        """Try one side of a branch, then `rest`. Return its stores and the probes that may fail."""
        outer, self._probes = self._probes, []
        changes = self.branches.aside(lambda: self.run(body + rest, scope))
        probes, self._probes = self._probes, outer
        return changes, probes

    def _loop(self, body: list[ast.stmt], scope: Scope, test: Value | None = None) -> None:
        """Read the body once. Nothing that it assigns counts as a constant afterwards."""
        for (_, key), (table, value) in self.branches.aside(lambda: self.run(body, scope)).items():
            assert value
            if isinstance(value, Term) and not value.dotted and key not in (HOME, LOST):
                value = derived([value, *([test] if test else [])])
            if table is scope.names and key != RETURN:
                value = anchored(value, scope, key)
            self.branches.store(table, key, value)

    def _may_return(self, node: ast.stmt, scope: Scope) -> bool:
        if scope.parent is None or self._forks > _MOST_FORKS:
            return False
        found = any(isinstance(each, ast.Return) for each in ast.walk(node))
        self._forks += found
        return found


def wrapped_code(node: ast.AST) -> list[ast.stmt] | None:
    """Return the statements under a magic such as `%%time`, or None for any other node."""
    if not (isinstance(node, ast.Call) and last_name(node.func).endswith("_magic")):
        return None
    texts = [str(each.value) for each in node.args if isinstance(each, ast.Constant)]
    if len(texts) < 2 or texts[0] not in _WRAPPING_MAGICS:
        return None
    transformer = sys.modules["IPython.core.inputtransformer2"].TransformerManager()
    return parse(transformer.transform_cell(texts[-1])).body


def _script_run_by(node: ast.expr) -> Path | None:
    """Return the file of `%run setup.py`, whose variables land in the notebook."""
    match node:
        case ast.Call(function, [ast.Constant("run"), ast.Constant(str(line))]):
            with suppress(ValueError):
                words = shlex.split(line) if last_name(function) == "run_line_magic" else []
                files = [Path(word) for word in words if word.endswith(".py")]
                return files[0] if files and files[0].is_file() else None
    return None


def _asks_for_cuda(node: ast.expr, value: Thing) -> bool:
    """Say whether a call fails without a GPU, as `.cuda()` and `device="cuda"` do."""
    if not isinstance(node, ast.Call) or varies(value):
        return False
    words = [each.value for each in node.keywords if each.arg == "device"]
    home = value.fields.get(HOME)
    named = [getattr(each, "value", None) for each in words] + [peek(home) if home else None]
    return any(str(each).startswith("cuda") for each in named)
