"""Finds the statements of a program that launch or use sweeps, which must not run in a trial."""

import ast
from collections.abc import Iterator, Sequence

from ..origins import OUR_PACKAGE
from ..syntax import bound_by, calls_in, names_in

_DRIVING = ("launch", "run", "get", "sweeps")


def driving_statements(
    trees: Sequence[ast.Module], sweeps: Sequence[str] = ()
) -> Iterator[tuple[int, ast.stmt]]:
    """Yield each statement that launches, gets or uses a sweep, with the index of its cell.

    `sweeps` are variables that are known to hold one.
    """
    calls = set(_driving_calls(trees))
    tainted = set(sweeps)
    for cell, tree in enumerate(trees):
        for statement in tree.body:
            nodes = list(ast.walk(statement))
            called = {ast.unparse(call.func) for call in calls_in(nodes)}
            read, own = set(names_in(nodes, ast.Load)), set(names_in(nodes, ast.Store))
            own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
            is_compound = hasattr(statement, "body")
            if called & calls or (read - own if is_compound else read) & tainted:
                tainted.update(bound_by(statement))
                yield cell, statement
            else:
                tainted.difference_update(set(bound_by(statement)) - set(sweeps))


def _driving_calls(trees: Sequence[ast.Module]) -> Iterator[str]:
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            ours = [each.asname or each.name for each in node.names if each.name == OUR_PACKAGE]
            yield from (f"{alias}.{name}" for alias in ours for name in _DRIVING)
        elif isinstance(node, ast.ImportFrom) and node.module == OUR_PACKAGE:
            yield from (each.asname or each.name for each in node.names if each.name in _DRIVING)
