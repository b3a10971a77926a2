"""Decides whether trials may be forked from a template that has imported the libraries already.

Libraries read many environment variables only once, at import. So code that sets one and then
imports a library needs a new interpreter.
"""

import ast
from collections.abc import Sequence

from ..modules import Modules
from ..syntax import FunctionNode, ImportNode, calls_in
from .units import Unit

_SETTERS = ("environ.update", "environ.setdefault", "environ.pop", "putenv", "load_dotenv")


def function_may_start_warm(running: list[Unit], modules: Modules) -> bool:
    if any(_sets_variables(tree) for tree in modules.trees.values()):
        return False
    # One function may set the variable, and another import the library.
    importing = [unit for unit in running if _last_import(unit.node)]
    return not any(
        _sets_variables(unit.node, before_import=all(each is unit for each in importing))
        for unit in running
    )


def program_may_start_warm(trees: Sequence[ast.Module], modules: Modules) -> bool:
    whole = ast.parse("\n".join(map(ast.unparse, trees)))  # its lines are in the order of the cells
    local = list(modules.trees.values())
    if _sets_variables(whole, before_import=True) or any(_sets_variables(_top(t)) for t in local):
        return False
    if not any(map(_sets_variables, [whole, *local])):
        return True
    # A function sets them, or a line after the imports. That matters if an import may follow.
    return not any(map(_may_import_after_a_call, [whole, *local]))


def _may_import_after_a_call(tree: ast.Module) -> bool:
    if any(_last_import(node) for node in ast.walk(tree) if isinstance(node, FunctionNode)):
        return True
    last = _last_import(_top(tree))
    return any(call.lineno < last for call in calls_in(ast.walk(_top(tree))))


def _top(tree: ast.Module) -> ast.Module:
    """Return the part of a module that runs when it is imported."""
    return ast.Module([each for each in tree.body if not isinstance(each, FunctionNode)], [])


def _last_import(tree: ast.AST) -> int:
    """Return the line of the last import, or 0 if there is none."""
    return max((node.lineno for node in ast.walk(tree) if isinstance(node, ImportNode)), default=0)


def _sets_variables(tree: ast.AST, before_import: bool = False) -> bool:
    """Say whether the code changes the environment; with `before_import`, ahead of an import."""
    lines = [n.lineno for n in ast.walk(tree) if isinstance(n, ast.expr) and _changes(n)]
    return bool(lines) and (not before_import or min(lines) <= _last_import(tree))


def _changes(node: ast.expr) -> bool:
    match node:
        case ast.Subscript(holder, _, ast.Store() | ast.Del()):
            return ast.unparse(holder).endswith("environ")
        case ast.Call(function):
            return ast.unparse(function).endswith(_SETTERS)
        case ast.Attribute(_, "environ", ast.Store()):  # os.environ |= {...}
            return True
    return False
