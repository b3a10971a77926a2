"""Python source as it is on disk, and the global names that it binds."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable, Iterator

from ...errors import InvalidSweep

_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_HIDDEN = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def parse_or_refuse(text: str, subject: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        reason = getattr(error, "msg", error)
        raise InvalidSweep(f"{subject}{line} is not valid Python: {reason}.", "code") from None


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    if isinstance(node, _SCOPES):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif not isinstance(node, _HIDDEN):
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def global_names(trees: Iterable[ast.Module]) -> set[str]:
    names: set[str] = set()
    for tree in trees:
        names.update(bound_by(tree))
        names.update(*(node.names for node in ast.walk(tree) if isinstance(node, ast.Global)))
    return names
