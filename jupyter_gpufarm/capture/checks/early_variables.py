"""Code that sets environment variables for the libraries that it imports afterwards.

Libraries read many variables only once, at import. Such code must not be forked from a template
that has imported them already.
"""

from __future__ import annotations

import ast

_SETTERS = ("environ.update", "environ.setdefault", "environ.pop", "putenv", "load_dotenv")


def sets_variables(tree: ast.AST, before_import: bool = True) -> bool:
    """Say whether the code changes the environment ahead of its last import.

    For a module that other code imports, pass `before_import=False`: the import of the library
    may then be in that other code.
    """
    nodes = list(ast.walk(tree))
    imports = [node.lineno for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    changes = [node.lineno for node in nodes if isinstance(node, ast.expr) and _changes(node)]
    return bool(changes) and (not before_import or min(changes) <= max(imports, default=0))


def _changes(node: ast.expr) -> bool:
    match node:
        case ast.Subscript(holder, _, ast.Store() | ast.Del()):
            return ast.unparse(holder).endswith("environ")
        case ast.Call(function):
            return ast.unparse(function).endswith(_SETTERS)
        case ast.Attribute(_, "environ", ast.Store()):  # os.environ |= {...}
            return True
    return False
