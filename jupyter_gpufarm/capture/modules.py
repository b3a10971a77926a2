"""Follows the imports of some code, to ship its local modules and name the installed ones."""

import ast
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import origins
from .origins import Origin
from .syntax import last_name, parse, walk_imported

OUTSIDE = "_modules"  # where modules from outside the working folder are put
IMPORTERS = {"import_module", "__import__"}  # functions that import a module by its name
_LARGEST_RESOURCE = 10_000_000


class Modules:
    """The modules found so far. `Contents` and the readers add to it, and ship its `layout`."""

    def __init__(self, cwd: Path) -> None:
        self.cwd = cwd
        self.local: dict[str, Origin] = {}
        self.trees: dict[str, ast.Module] = {}
        self.installed: set[str] = set()
        self._seen: set[str] = set()

    def add(self, name: str) -> None:
        """Add a module, its parents, and all that the local ones among them import."""
        pending = [name]
        while pending:
            name = pending.pop()
            if not name or name in self._seen:
                continue
            self._seen.add(name)
            top = name.partition(".")[0]
            pending.append(name.rpartition(".")[0])
            if top != name and not origins.is_local(top) and origins.find(top):
                continue
            origin = origins.find(name)
            if origin and origin.is_local:
                self.local[name] = origin
                if origin.file and origin.file.suffix == ".py":
                    self.trees[name] = parse(origin.file.read_bytes())
                    package = name if origin.folders else name.rpartition(".")[0]
                    pending += imports_in(self.trees[name], package)
            elif origin and top == name and top not in sys.stdlib_module_names:
                self.installed.add(top)

    @property
    def local_names(self) -> set[str]:
        return {name.partition(".")[0] for name in self.local}

    def packages(self) -> list[str]:
        ours = {origins.OUR_PACKAGE, "cloudpickle", "__main__", "__mp_main__"}
        return sorted(self.installed - ours - self.local_names)

    def layout(self) -> tuple[dict[str, Path], list[str]]:
        """Return the files by their place in a trial's folder, and the folders for its path.

        A module under the working folder keeps its place, so paths from `__file__` hold.
        """
        files, folders = {}, set()
        for name, origin in self.local.items():
            if origin.file is None:
                continue
            parts = name.split(".")
            suffix = ".py" if name in self.trees else "".join(origin.file.name.partition(".")[1:])
            tail = Path(*parts[:-1], parts[-1] + suffix)
            if origin.folders:
                tail = Path(*parts, origin.file.name)
            depth = len(tail.parts)
            root = origin.file.parents[min(depth, len(origin.file.parents)) - 1]
            if root / tail == origin.file and root.resolve().is_relative_to(self.cwd):
                folder = root.resolve().relative_to(self.cwd)
            else:
                folder = Path(OUTSIDE)
                for resource in self._resources(name, origin.file.parent):
                    place = folder / tail.parent / resource.relative_to(origin.file.parent)
                    files[place.as_posix()] = resource
            files[(folder / tail).as_posix()] = origin.file
            folders.add(folder.as_posix())
        return files, sorted(folders - {"."})

    def _resources(self, name: str, folder: Path) -> Iterator[Path]:
        """Find the small files beside a module that it names, which `include` cannot reach."""
        nodes = list(ast.walk(self.trees[name])) if name in self.trees else []
        if {"__file__", "files", "get_data"}.isdisjoint(map(last_name, nodes)):
            return
        texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
        starts = {text.partition("/")[0] for text in texts if isinstance(text, str)}
        places = [folder, *(each for each in folder.iterdir() if each.name in starts)]
        for place in filter(Path.is_dir, places):
            for file in filter(Path.is_file, place.iterdir()):
                named = {file.name, file.relative_to(folder).as_posix()} & texts
                if named and file.stat().st_size <= _LARGEST_RESOURCE:
                    yield file


def absolute(level: int, name: str, package: str) -> str:
    """Return the full name of an import that starts with `level` dots."""
    if not level:
        return name
    parts = package.split(".")
    return ".".join(filter(None, [*parts[: len(parts) - level + 1], name]))


def imports_in(tree: ast.AST, package: str) -> Iterator[str]:
    """Yield every dotted name that may be a module which the code imports."""
    for node in walk_imported(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = absolute(node.level, node.module or "", package)
            yield base
            for name in (alias.name for alias in node.names):
                yield from _submodules(base, deep=False) if name == "*" else [f"{base}.{name}"]
        elif isinstance(node, ast.Call) and node.args and last_name(node.func) in IMPORTERS:
            yield from _computed(node.args[0], package)


def _computed(argument: ast.expr, package: str) -> Iterable[str]:
    """List every module that a call such as `import_module(f"models.{name}")` might import."""
    start = argument
    while isinstance(start, ast.BinOp | ast.JoinedStr) and getattr(start, "values", True):
        start = start.left if isinstance(start, ast.BinOp) else start.values[0]
    if not (isinstance(start, ast.Constant) and isinstance(start.value, str)):
        return _submodules(package, deep=True)
    name = start.value.lstrip(".")
    level = len(start.value) - len(name)
    if start is argument:
        return [absolute(level, name, package)]
    return _submodules(absolute(level, name.rpartition(".")[0], package), deep=True)


def _submodules(package: str, deep: bool) -> Iterator[str]:
    origin = origins.find(package) if package else None
    for folder in origin.folders if origin and origin.is_local else ():
        for file in sorted(folder.rglob("*.py") if deep else folder.glob("*.py")):
            parts = file.relative_to(folder).with_suffix("").parts
            if all(part.isidentifier() for part in parts) and parts[-1] != "__main__":
                yield ".".join([package, *parts]).removesuffix(".__init__")
