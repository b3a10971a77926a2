"""The modules that a program imports, looked for where its own Python would look."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import origins
from ..checks.early_variables import sets_variables
from ..modules import Modules, imports_in

_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef
_IMPORT = ast.Import | ast.ImportFrom


def modules_of(
    trees: Sequence[ast.Module],
    folder: Path,
    root: Path,
    others: Sequence[Path] = (),
    package: str = "",
) -> Modules:
    """`folder` is first on the program's path, and relative imports start at its `package`."""
    modules = Modules(root)
    added = [each for tree in trees for each in _added_to_path(tree, folder, root)]
    with origins.searching([folder, *added, *others]):
        for statement in (each for tree in trees for each in top_level(tree.body)):
            for name in imports_in(statement, package):
                modules.add(name)
    return modules


def may_start_warm(trees: Sequence[ast.Module], modules: Modules) -> bool:
    """Say whether libraries may be imported before the program, which may set their variables."""
    whole = ast.parse("\n".join(map(ast.unparse, trees)))  # its lines are in the order of the cells
    imported = [ast.Module(_run_at_import(tree), []) for tree in modules.trees.values()]
    if sets_variables(whole) or any(sets_variables(tree, before_import=False) for tree in imported):
        return False
    local = list(modules.trees.values())
    if any(sets_variables(tree, before_import=False) for tree in [whole, *local]):
        # A function sets them, or a line after the imports. That matters if an import may follow.
        functions = [
            n for tree in [whole, *local] for n in ast.walk(tree) if isinstance(n, _FUNCTION)
        ]
        if any(isinstance(node, _IMPORT) for each in functions for node in ast.walk(each)):
            return False
        return not any(map(_calls_before_import, [whole, *local]))
    return True


def _run_at_import(tree: ast.Module) -> list[ast.stmt]:
    return [statement for statement in tree.body if not isinstance(statement, _FUNCTION)]


def _calls_before_import(tree: ast.Module) -> bool:
    nodes = list(ast.walk(ast.Module(_run_at_import(tree), [])))
    last = max((node.lineno for node in nodes if isinstance(node, _IMPORT)), default=0)
    return any(isinstance(node, ast.Call) and node.lineno < last for node in nodes)


def top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a program, with those under `if __name__ == "__main__":` among them."""
    for statement in body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) in _IS_MAIN:
            yield from top_level(statement.body)
        else:
            yield statement


_IS_MAIN = ("__name__ == '__main__'", "'__main__' == __name__")


def _added_to_path(tree: ast.Module, folder: Path, root: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Call) or not node.args:
            continue
        if ast.unparse(node.func) in ("sys.path.append", "sys.path.insert"):
            parts = [each for each in ast.walk(node.args[-1]) if isinstance(each, ast.Constant)]
            texts = [each.value for each in parts if isinstance(each.value, str)]
            # A computed entry is nearly always built from one of these.
            for start in (folder, root, folder.parent):
                yield Path(os.path.normpath(start.joinpath(*texts)))
