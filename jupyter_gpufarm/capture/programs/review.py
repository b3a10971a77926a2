"""Runs the checks of `capture.checks` on a whole script or notebook."""

import ast
import copy
from collections.abc import Iterator, Sequence

from ..checks.fixed_seeds import fixed_seeds
from ..checks.gpus import chosen_gpus
from ..checks.units import Unit, importing_code
from ..checks.unshipped_paths import mentions, unshipped_paths
from ..modules import Modules
from ..syntax import UNKNOWN, FunctionNode, calls_in, last_name, top_level
from .assignments import Assignments
from .shipped_files import ShippedFiles


def review(
    subject: str,
    trees: Sequence[ast.Module],
    assignments: Assignments,
    modules: Modules,
    shipped: ShippedFiles,
) -> Iterator[str]:
    """Yield warnings, and tell `shipped` which folders the code writes into."""
    units = list(_units(subject, trees, assignments))
    called = {last_name(call.func) for unit in units for call in calls_in(unit.nodes)}
    for module, tree in modules.trees.items():
        functions = [each for each in tree.body if isinstance(each, FunctionNode)]
        units += [Unit(f"{module}.{f.name}", f, {}) for f in functions if f.name in called]
    # Unlike a function's, a program's modules are imported after it is seeded.
    units += importing_code(modules)
    for text, use in (mention for unit in units for mention in mentions(unit)):
        if use == "write":
            shipped.prepare_for_writing(text)
    yield from assignments.warnings(subject)
    for text in fixed_seeds(units):
        yield text.replace("give the function a `seed` parameter", "set SEED = 0 at the top")
    yield from chosen_gpus(units)
    yield from unshipped_paths(units, {}, shipped.files, shipped.selection)


def _units(subject: str, trees: Sequence[ast.Module], assignments: Assignments) -> Iterator[Unit]:
    varying = {site.name for site in (*assignments.chosen.values(), *assignments.seeds)}
    constants = {
        name: site.value
        for name, site in assignments.first.items()
        if name not in varying and site.value is not UNKNOWN
    }
    body, offset = [], 0
    for tree in map(copy.deepcopy, trees):
        # The checks go by the order of lines, and each cell starts at line 1.
        for statement in top_level(ast.increment_lineno(tree, offset).body):
            offset = statement.end_lineno or offset
            members = statement.body if isinstance(statement, ast.ClassDef) else [statement]
            for each in members:
                if isinstance(each, FunctionNode):
                    yield Unit(each.name, each, constants)
                elif not _assigns(each, varying):
                    body.append(each)
    yield Unit(subject, ast.Module(body, []), constants)


def _assigns(statement: ast.stmt, names: set[str]) -> bool:
    targets = getattr(statement, "targets", [])
    return any(getattr(target, "id", None) in names for target in targets)
