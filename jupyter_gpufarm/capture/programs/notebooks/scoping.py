"""Finds which of its notebook's variables a cell needs, for `CellReader`."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

from ...functions.bytecode import uses_of
from ...sources import Definition
from ...syntax import ComprehensionNode, bound_by


def read_first(tree: ast.Module) -> list[str]:
    """List the names that the cell may read before it has bound them."""
    bound: set[str] = set()
    later: list[str] = []
    now = list(_reads(tree, bound, later))
    return list(dict.fromkeys([*now, *(name for name in later if name not in bound)]))


def _reads(node: ast.AST, bound: set[str], later: list[str]) -> Iterator[str]:
    """Yield unbound names in the order of running. Those read inside functions go to `later`."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
        yield from {node.id} - bound
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield from {node.target.id} - bound
    elif isinstance(node, ast.If) and ast.unparse(node.test) != "1":  # what `%time` becomes
        yield from _reads(node.test, bound, later)
        branches = [set(bound), set(bound)]
        for body, names in zip((node.body, node.orelse), branches, strict=True):
            yield from _reads(ast.Module(body, []), names, later)
        bound |= branches[0] & branches[1]
        return
    elif isinstance(node, Definition):
        body = node.body if isinstance(node.body, list) else [ast.Expr(node.body)]
        own = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        later += list(_reads(ast.Module(body, []), own, later))
        children = [node.args, *getattr(node, "decorator_list", ())]
    elif isinstance(node, ComprehensionNode | ast.ClassDef):
        inner = set(bound)
        for child in sorted(children, key=lambda each: not isinstance(each, ast.comprehension)):
            yield from _reads(child, inner, later)
        children = []
    value = getattr(node, "value", None) or getattr(node, "iter", None)
    for child in sorted(children, key=lambda each: each is not value):  # before its target
        yield from _reads(child, bound, later)
    if isinstance(node, ast.Name | ast.alias | Definition | ast.ClassDef):
        bound.update(bound_by(node))


def reachable(names: list[str], namespace: Mapping[str, Any]) -> list[str]:
    """Add to `names` the globals that the notebook's functions and classes among them read."""
    found = list(names)
    for name in found:
        for function in _functions_of(namespace.get(name)):
            if function.__globals__ is namespace:
                found += [each for each in uses_of(function.__code__).reads if each not in found]
    return found


def _functions_of(value: Any) -> Iterator[FunctionType]:
    kind = value if isinstance(value, type) else type(value)
    members = [member for base in kind.__mro__ for member in vars(base).values()]
    for each in (value, *members):
        if isinstance(each, FunctionType | staticmethod | classmethod | property):
            function = inspect.unwrap(getattr(each, "fget", None) or each)  # type: ignore[arg-type]
            if isinstance(function, FunctionType):
                yield function
