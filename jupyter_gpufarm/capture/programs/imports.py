"""Finds the modules that a program imports, where its own Python would look for them."""

import ast
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import origins
from ..modules import OUTSIDE, Modules, imports_in
from ..syntax import top_level, walk_imported
from .shipped_files import place_of


def modules_of(
    trees: Sequence[ast.Module],
    folder: Path,
    root: Path,
    others: Sequence[Path] = (),
    package: str = "",
) -> Modules:
    """Follow a program's imports. `folder` is first on its path, and `package` is its own."""
    modules = Modules(root)
    added = [each for tree in trees for each in _added_to_path(tree, folder, root)]
    with origins.searching([folder, *added, *others]):
        for statement in (each for tree in trees for each in top_level(tree.body)):
            for name in imports_in(statement, package):
                modules.add(name)
    return modules


def _added_to_path(tree: ast.Module, folder: Path, root: Path) -> Iterator[Path]:
    for node in (each for each in ast.walk(tree) if isinstance(each, ast.Call) and each.args):
        if ast.unparse(node.func) in ("sys.path.append", "sys.path.insert"):
            parts = [each for each in ast.walk(node.args[-1]) if isinstance(each, ast.Constant)]
            texts = [each.value for each in parts if isinstance(each.value, str)]
            # A computed entry is nearly always built from one of these.
            for start in (folder, root, folder.parent):
                yield Path(os.path.normpath(start.joinpath(*texts)))


@dataclass(frozen=True)
class Location:
    """Where a script stands in a trial's folder, and whether it runs as `python -m` would."""

    place: Path  # of the script in a trial's folder
    module: str | None  # its dotted name, if it runs as a module
    folders: list[Path]  # where its Python looks for local modules
    modules: Modules


def locate(path: Path, tree: ast.Module, root: Path) -> Location:
    place, folder = place_of(path, root), path.parent
    statements = list(top_level(tree.body))
    nodes = [node for statement in statements for node in walk_imported(statement)]
    level = max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    tops = {name.partition(".")[0] for each in statements for name in imports_in(each, "")}
    beside = {file.stem for file in folder.glob("*.py")} | {d.name for d in folder.glob("*/")}
    # The folders above the script that may be its packages, of which some have no __init__.py.
    depth = max(level, _depth_of_packages(path))
    for above, parent in enumerate(path.parents[: len(place.parts) - 1], 1):
        depth = max(depth, above) if parent.name in tops - beside else depth
    names = [parent.name for parent in reversed(path.parents[:depth])]
    is_package = bool(names) and all(name.isidentifier() for name in names)
    if not is_package or not (level or names[0] in tops - beside):
        return Location(place, None, [folder, root], modules_of([tree], folder, root))
    home = path.parents[depth]
    if not level and tops & beside:  # `import utils` needs the script's folder first on the path
        return Location(place, None, [folder, home, root], modules_of([tree], folder, root, [home]))
    package = ".".join(names)
    modules = modules_of([tree], home, root, package=package)
    with origins.searching([home]):
        modules.add(package)
    if not home.resolve().is_relative_to(root):
        place = Path(OUTSIDE, *names, path.name)  # with the other modules of its package
    return Location(place, f"{package}.{path.stem}", [home, root], modules)


def _depth_of_packages(path: Path) -> int:
    is_package = [(parent / "__init__.py").is_file() for parent in path.parents]
    return [*is_package[:-1], False].index(False)
