"""Finds out whether a script calls an argument parser that an installed package builds.

The package's source is read, never imported. A wrong yes only moves the refusal of a misspelt name
from the launch to the trial.
"""

import ast
import functools
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ... import origins
from ...modules import absolute
from ...syntax import parse

_PARSES = re.compile(
    r"(.*\.)?(\w*Arg(ument)?Parser|parse_(known_)?args|LightningCLI)"
    r"|(click\.(command|group)|(typer|tyro|fire|docopt|jsonargparse)\..*)"
)
_DEEPEST = 6  # re-exports and calls that are followed from the script's own call


def calls_installed_parser(trees: Iterable[ast.Module]) -> bool:
    seen: set[str] = set()
    for tree in trees:
        for name in _called(tree, _imported(tree, ""), ""):
            top = name.partition(".")[0]
            is_installed = top not in sys.stdlib_module_names and not origins.is_local(top)
            if is_installed and _parses(name, _DEEPEST, seen):
                return True
    return False


def _parses(name: str, depth: int, seen: set[str]) -> bool:
    """Say whether the function or class with this full name leads to a parser."""
    if _PARSES.fullmatch(name):
        return True
    if not depth or name in seen:
        return False
    seen.add(name)
    parts = name.split(".")
    for length in range(len(parts) - 1, 0, -1):
        module, member = ".".join(parts[:length]), parts[length]
        origin = origins.find(module)
        if origin and origin.file and origin.file.suffix == ".py":
            break
    else:
        return False
    tree, imported = _read(origin.file, module if origin.folders else module.rpartition(".")[0])
    own = [node for node in tree.body if member in _defined(node)]
    if not own:
        return member in imported and _parses(imported[member], depth - 1, seen)
    # Methods are left out: a class such as a trainer reaches most of its package.
    nodes = [base for node in own for base in getattr(node, "bases", ())]
    called = [_full_name(base, imported, module) for base in nodes]
    for node in own:
        bodies = [node] if not isinstance(node, ast.ClassDef) else _parsing_methods(node)
        called += [each for body in bodies for each in _called(body, imported, module)]
    if any(map(_PARSES.fullmatch, called)):
        return True
    inside = [each for each in called if each.startswith(f"{parts[0]}.") and _may_parse(each)]
    return any(_parses(each, depth - 1, seen) for each in inside)


def _may_parse(name: str) -> bool:
    return bool(re.search(r"(?i)pars|arg|cli|opt(ion)?s|main", name.partition(".")[2]))


def _parsing_methods(node: ast.ClassDef) -> list[ast.stmt]:
    return [each for each in node.body if re.search("pars|__init__", getattr(each, "name", ""))]


def _defined(node: ast.stmt) -> list[str | None]:
    targets = getattr(node, "targets", ())
    return [getattr(node, "name", None), *(getattr(target, "id", None) for target in targets)]


@functools.lru_cache(maxsize=32)
def _read(file: Path, package: str) -> tuple[ast.Module, dict[str, str]]:
    tree = parse(file.read_bytes())
    return tree, _imported(tree, package)


def _imported(tree: ast.Module, package: str) -> dict[str, str]:
    """Map each imported name to its full one."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            base = absolute(node.level, node.module or "", package)
            found |= {alias.asname or alias.name: f"{base}.{alias.name}" for alias in node.names}
    return found


def _called(node: ast.AST, imported: dict[str, str], module: str) -> Iterator[str]:
    """Yield the full names that `node` calls or derives from. With no `module`, only imports."""
    for inner in ast.walk(node):
        for each in [inner.func] if isinstance(inner, ast.Call) else getattr(inner, "bases", ()):
            text = ast.unparse(each)
            if re.fullmatch(r"[\w.]+", text) and (module or text.partition(".")[0] in imported):
                yield _full_name(each, imported, module)


def _full_name(node: ast.expr, imported: dict[str, str], module: str) -> str:
    first, dot, rest = ast.unparse(node).partition(".")
    return imported.get(first, f"{module}.{first}") + dot + rest
