"""Parses Python source, and holds the `ast` helpers that all of `capture` shares."""

from __future__ import annotations

import ast
import functools
import warnings
from collections.abc import Iterable, Iterator
from types import UnionType
from typing import Any

from ..errors import InvalidSweep

UNKNOWN: Any = object()  # stands for a value that cannot be told from the source
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
ImportNode = ast.Import | ast.ImportFrom
ComprehensionNode = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_IS_MAIN = ("__name__ == '__main__'", "'__main__' == __name__")
_FALSE_AT_IMPORT = {"TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'"}


def try_parse(source: str | bytes) -> ast.Module | SyntaxError | ValueError:
    """Return the tree of `source`, or the error that Python finds in it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the user sees them when the code runs
            return ast.parse(source)
    except (SyntaxError, ValueError) as error:
        return error


@functools.lru_cache(maxsize=512)
def parse(source: str | bytes) -> ast.Module:
    """Return a cached tree, which callers must not change. It is empty if the source is invalid."""
    return tree if isinstance(tree := try_parse(source), ast.Module) else ast.Module([], [])


def parse_or_refuse(text: str, subject: str) -> ast.Module:
    if isinstance(result := try_parse(text), ast.Module):
        return result
    line = f", line {number}" if (number := getattr(result, "lineno", None)) else ""
    reason = getattr(result, "msg", result)
    raise InvalidSweep(f"{subject}{line} is not valid Python: {reason}.", "code")


def literal(node: ast.expr | None, absent: Any = None) -> Any:
    """Return the value of a literal, `absent` for no node, and UNKNOWN for anything computed."""
    try:
        return absent if node is None else ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNKNOWN


def last_name(node: ast.AST | None) -> str:
    """Return `c` for `a.b.c`, and "" for a node that is no name."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def names_in(nodes: Iterable[ast.AST], context: type | UnionType) -> list[str]:
    """List the variables that `nodes` use in one way: `ast.Load`, `ast.Store` or `ast.Del`."""
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)]


def calls_in(nodes: Iterable[ast.AST]) -> list[ast.Call]:
    """List the calls among `nodes`, in the order in which they are written."""
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return sorted(calls, key=lambda call: (call.lineno, call.col_offset))


def first_line(node: ast.stmt | ast.expr) -> int:
    """Return the line that a node starts on, counting its decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def walk_imported(tree: ast.AST) -> Iterator[ast.AST]:
    """Walk like `ast.walk`, but skip the blocks that never run in an imported module."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.If) and ast.unparse(node.test) in _FALSE_AT_IMPORT:
            pending += node.orelse
        else:
            pending += ast.iter_child_nodes(node)


def top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield a program's statements, including those under `if __name__ == "__main__":`."""
    for statement in body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) in _IS_MAIN:
            yield from top_level(statement.body)
        else:
            yield statement


def bound_by(node: ast.AST) -> Iterator[str]:
    """Yield the names that a statement binds in its own scope."""
    if isinstance(node, FunctionNode | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif not isinstance(node, ast.Lambda | ComprehensionNode):
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def global_names(trees: Iterable[ast.Module]) -> set[str]:
    names: set[str] = set()
    for tree in trees:
        names.update(bound_by(tree))
        names.update(*(node.names for node in ast.walk(tree) if isinstance(node, ast.Global)))
    return names
