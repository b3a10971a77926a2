"""Splits the source that a trial will run into the units that the checks read."""

import ast
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .. import origins
from ..functions.object_graph import ObjectGraph
from ..functions.signature import closure_of
from ..modules import Modules
from ..sources import Definition, definition_of
from ..syntax import UNKNOWN, names_in, walk_imported


@dataclass
class Unit:
    """A function or the top of a module, and the values of the outer names that it can see."""

    name: str
    node: Definition | ast.Module
    variables: Mapping[str, Any]

    def __post_init__(self) -> None:
        walk = walk_imported if isinstance(self.node, ast.Module) else ast.walk
        self.nodes = list(walk(self.node))
        parameters = [node.arg for node in self.nodes if isinstance(node, ast.arg)]
        self._bound = parameters + names_in(self.nodes, ast.Store)

    def constant(self, node: ast.expr, depth: int = 0) -> Any:
        """Return the value of an expression if it is the same in every trial, else UNKNOWN."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name not in self._bound:
                return self.variables.get(name, UNKNOWN)
            case ast.Name(name) if self._bound.count(name) == 1 and depth < 3:
                for each in self.nodes:
                    if isinstance(each, ast.Assign) and getattr(each.targets[0], "id", "") == name:
                        return self.constant(each.value, depth + 1)
            case ast.Attribute(holder, name) if not self._is_assigned(node):
                real = self.constant(holder, depth)
                own = getattr(real, "__dict__", {})
                return own.get(name, vars(type(real)).get(name, UNKNOWN))
            case ast.Subscript(holder, ast.Constant(key)) if not self._is_assigned(node):
                real = self.constant(holder, depth)
                return real.get(key, UNKNOWN) if isinstance(real, dict) else UNKNOWN
        return UNKNOWN

    def _is_assigned(self, node: ast.expr) -> bool:
        text = ast.unparse(node)
        stores = (each for each in self.nodes if isinstance(getattr(each, "ctx", 0), ast.Store))
        return any(ast.unparse(each) == text for each in stores)


def running_code(graph: ObjectGraph, modules: Modules) -> list[Unit]:
    """List the captured functions, and those of local modules that they reach by name."""
    units = []
    for function in graph.functions:
        if origins.is_users(function.__globals__) and (node := definition_of(function.__code__)):
            name = function.__qualname__.rpartition("<locals>.")[2]
            units.append(Unit(name, node, {**function.__globals__, **closure_of(function)}))
    waiting: dict[str, list[tuple[str, Any]]] = {}
    for module, tree in modules.trees.items():
        for each in tree.body:
            if isinstance(each, ast.FunctionDef | ast.ClassDef):
                waiting.setdefault(each.name, []).append((module, each))
    references = sorted(graph.references)
    names = [name.partition(".")[0] for module, name in references if module in modules.local]
    names += [name for unit in units for name in _outer_names(unit)]
    while names:
        for module, each in waiting.pop(names.pop(), ()):
            imported = getattr(sys.modules.get(module), "__dict__", None)
            variables = imported or _literals(modules.trees[module])
            is_class = isinstance(each, ast.ClassDef)
            for member in each.body if is_class else [each]:
                if isinstance(member, ast.FunctionDef):
                    path = f"{each.name}.{member.name}" if is_class else member.name
                    units.append(Unit(f"{module}.{path}", member, variables))
                    names += _outer_names(units[-1])
    return units


def importing_code(modules: Modules) -> list[Unit]:
    """List the top level of each local module, which runs before a function is seeded."""
    units = []
    for name, tree in modules.trees.items():
        top = [each for each in tree.body if not isinstance(each, ast.FunctionDef | ast.ClassDef)]
        variables = {"__file__": str(modules.local[name].file)}
        units.append(Unit(f"The module {name}", ast.Module(top, []), variables))
    return units


def _outer_names(unit: Unit) -> list[str]:
    """List the globals, members of modules and imported names that a unit uses."""
    imported = {node.asname or node.name for node in unit.nodes if isinstance(node, ast.alias)}
    names = []
    for node in unit.nodes:
        if isinstance(node, ast.alias):
            names.append(node.name)
        elif isinstance(node, ast.Name) and node.id in unit.variables:
            names.append(node.id)
        elif isinstance(node, ast.Attribute):
            holder = ast.unparse(node.value)
            real = unit.constant(node.value)
            if holder in imported or (type(real) is ModuleType and origins.is_local(real.__name__)):
                names.append(node.attr)
    return names


def _literals(tree: ast.Module) -> dict[str, Any]:
    """Read from its source the variables of a module that this process has not imported."""
    variables: dict[str, Any] = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value):
                variables[name] = value.value if isinstance(value, ast.Constant) else UNKNOWN
            case ast.FunctionDef(name) | ast.ClassDef(name):
                variables[name] = UNKNOWN
            case ast.ImportFrom(_, aliases):
                variables.update({alias.name: UNKNOWN for alias in aliases})
    return variables
