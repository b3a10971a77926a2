"""What statements do to the shadows of variables."""

from __future__ import annotations

import ast
import sys

from ..modules import absolute
from ..sources import parse
from . import known_calls
from .abstract_values import (
    HOME,
    LOST,
    UNSET,
    Scope,
    Shadow,
    Term,
    Thing,
    as_term,
    last_name,
    module,
    value,
    varies,
)
from .branches import Branches
from .calls import RETURN, declared_fields
from .folding import peek
from .known_calls import derived
from .operations import class_member, operate

_WRAPPING_MAGICS = {"time", "capture", "prun"}


class Statements(Branches):
    def __init__(self) -> None:
        super().__init__()
        self.default_device = False  # whether `torch.set_default_device` went by the hardware

    def execute(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Assign(targets, source):
                shadow = self._attempt(source, scope)
                for each in targets:
                    self.bind(each, shadow, scope)
            case ast.AnnAssign(target, _, ast.expr() as source):
                self.bind(target, self._attempt(source, scope), scope)
            case ast.AugAssign(target, op, source):
                operands = self.evaluate(target, scope), self.evaluate(source, scope)
                self.bind(target, operate(op, *operands), scope)
            case ast.Expr(source):
                self._effect(source, scope)
            case ast.Assert(test):
                if (term := as_term(self.evaluate(test, scope))) and term.varies and self._undo:
                    self._probes.append(Term("if", term, value(True), UNSET))
            case ast.Raise():
                self._probes.append(UNSET)
            case ast.Return(source):
                self.store(scope.names, RETURN, self._attempt(source or ast.Constant(None), scope))
            case ast.If() | ast.Try():
                self._branch(node, [], scope)
            case ast.With(items, body):
                for item in items:
                    if item.optional_vars:
                        shadow = derived([self.evaluate(item.context_expr, scope)])
                        self.bind(item.optional_vars, shadow, scope)
                self.run(body, scope)
            case ast.For(target, source, body):
                self.bind(target, derived([self.evaluate(source, scope)]), scope)
                self._loop(body, scope)
            case ast.While(_, body):
                self._loop(body, scope)
            case ast.Match(subject, cases):
                matched = derived([self.evaluate(subject, scope)])
                self._loop([each for case in cases for each in case.body], scope, matched)
            case ast.FunctionDef():
                self._define(node, self.function(node, scope), scope)
            case ast.ClassDef():
                self._define(node, self._class(node, scope), scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Global(names) | ast.Nonlocal(names):
                scope.outer_names.update(names)
            case ast.Delete(targets):
                for each in targets:
                    self.bind(each, Thing(), scope)

    def _attempt(self, node: ast.expr, scope: Scope) -> Shadow:
        shadow = self.evaluate(node, scope)
        if self._undo and isinstance(shadow, Term) and shadow.varies:
            self._probes.append(shadow)
        elif self._undo and isinstance(shadow, Thing) and _asks_for_cuda(node, shadow):
            is_available = self.attribute(module("torch.cuda"), "is_available")
            test = known_calls.call_function(is_available, known_calls.Arguments())
            self._probes.append(Term("if", test, value(True), UNSET))
        return shadow

    def _effect(self, node: ast.expr, scope: Scope) -> None:
        if (wrapped := wrapped_code(node)) is not None:
            self.run(wrapped, scope)
            return
        shadow = self._attempt(node, scope)
        if isinstance(node, ast.Call) and last_name(node.func).startswith("set_default_"):
            self.default_device |= varies(shadow)
        # `model.to(device).eval()` moves the model itself; a tensor would stay where it was.
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            name, node = node.func.attr, node.func.value
            if name in ("to", "cuda", "cpu") and isinstance(
                holder := self.holder(node, scope), Thing
            ):
                home = shadow.fields.get(HOME) if isinstance(shadow, Thing) else None
                if not hasattr(type(peek(holder.origin or UNSET)), "data_ptr"):
                    if home or name == "cpu":
                        self.store(holder.fields, HOME, home or value("cpu"))
                    elif isinstance(shadow, Thing) and LOST in shadow.fields:
                        self.store(holder.fields, LOST, value(True))

    def _define(self, node: ast.FunctionDef | ast.ClassDef, thing: Thing, scope: Scope) -> None:
        decorators = [self.evaluate(each, scope) for each in node.decorator_list]
        if any(varies(each) and not getattr(each, "definition", None) for each in decorators):
            thing.fields[LOST] = value(True)
        self.bind(ast.Name(node.name), thing, scope)

    def _class(self, node: ast.ClassDef, scope: Scope) -> Thing:
        body = Scope(None, scope, is_class=True)
        self.run(node.body, body)
        kind = Thing({("attr", name): each for name, each in body.names.items()})
        kind.definition = (node, scope)
        kind.bases = tuple(self.evaluate(base, scope) for base in node.bases)
        for each in body.names.values():
            if isinstance(each, Thing) and each.definition and each.definition[0] in node.body:
                each.kind = kind if isinstance(each.definition[0], ast.FunctionDef) else None
        if "__init__" not in body.names and any(
            "dataclass" in ast.unparse(each) for each in node.decorator_list
        ):
            defaults = {name: class_member(kind, name) for name in declared_fields(kind)}
            init = {
                ("default", name): each for name, each in defaults.items() if isinstance(each, Term)
            }
            kind.fields["attr", "__init__"] = Thing(dict(init))
        return kind

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            name = alias.name
            if isinstance(node, ast.ImportFrom):
                package = (scope.owner_of("").live or {}).get("__package__") or ""
                name = absolute(node.level, node.module or "", package)
            is_probe = name.partition(".")[0] in known_calls.GPU_PACKAGES and bool(self._undo)
            source = module(name, is_probe)
            if self._undo:
                self._probes.append(source if is_probe else _imported(name))
            if alias.name == "*":
                scope.stars.append(source)
            elif isinstance(node, ast.ImportFrom):
                self.bind(
                    ast.Name(alias.asname or alias.name), self.attribute(source, alias.name), scope
                )
            else:
                top = name.partition(".")[0]
                self.bind(
                    ast.Name(alias.asname or top),
                    source if alias.asname else module(top, is_probe),
                    scope,
                )


def wrapped_code(node: ast.AST) -> list[ast.stmt] | None:
    """The statements under `%%time` and its kin, as IPython rewrites them."""
    if not (isinstance(node, ast.Call) and last_name(node.func).endswith("_magic")):
        return None
    texts = [str(each.value) for each in node.args if isinstance(each, ast.Constant)]
    if len(texts) < 2 or texts[0] not in _WRAPPING_MAGICS:
        return None
    transformer = sys.modules["IPython.core.inputtransformer2"].TransformerManager()
    return parse(transformer.transform_cell(texts[-1])).body


def _imported(name: str) -> Term:
    return value(True) if name in sys.modules else UNSET


def _asks_for_cuda(node: ast.expr, shadow: Thing) -> bool:
    """`torch.zeros(1).cuda()` or `torch.zeros(1, device="cuda")`, which fail without a GPU."""
    if not isinstance(node, ast.Call) or varies(shadow):
        return False
    words = [each.value for each in node.keywords if each.arg == "device"]
    home = shadow.fields.get(HOME)
    named = [getattr(each, "value", None) for each in words] + [peek(home) if home else None]
    return any(str(each).startswith("cuda") for each in named)
