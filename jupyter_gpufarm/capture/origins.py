"""Finds where a module comes from, without importing it, and whether it is the user's own."""

import contextlib
import functools
import importlib.util
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType
from typing import Any

OUR_PACKAGE = __name__.partition(".")[0]

_first_folders: ContextVar[Sequence[Path]] = ContextVar("first_folders", default=())


@dataclass(frozen=True)
class Origin:
    """Where a module's files are."""

    name: str
    file: Path | None  # None for a namespace package or a built-in module
    folders: tuple[Path, ...]  # where its submodules are; empty unless it is a package

    @property
    def is_local(self) -> bool:
        """Whether it is the user's own: not in Python, and not put in place by an installer."""
        if self.name.partition(".")[0] in (OUR_PACKAGE, "__main__", "__mp_main__"):
            return False
        places = self.folders or ((self.file,) if self.file else ())
        return any(place.exists() and not _is_installed(place, self.name) for place in places)


@contextlib.contextmanager
def searching(folders: Sequence[Path]) -> Iterator[None]:
    """Find modules as a Python with `folders` first on its path would, in this thread only."""
    token = _first_folders.set(folders)
    try:
        yield
    finally:
        _first_folders.reset(token)


def find(name: str) -> Origin | None:
    top = name.partition(".")[0]
    spec = _search_in(_first_folders.get(), top)
    # A folder with no `__init__.py` gives way to an installed package of its name.
    if spec is None or (not spec.has_location and _is_regular(top)):
        spec = getattr(sys.modules.get(name), "__spec__", None) or _search(name)
    elif name != top:
        spec = _search(name)
    if spec is None:
        return None
    file = Path(spec.origin).absolute() if spec.has_location and spec.origin else None
    folders = tuple(Path(each).absolute() for each in spec.submodule_search_locations or ())
    return Origin(name, file, folders)


def is_local(name: str | None) -> bool:
    origin = find(name) if name else None
    return origin is not None and origin.is_local


def module_of(namespace: Mapping[str, Any]) -> str | None:
    """Return the name under which a worker could import these globals, if any."""
    name = namespace.get("__name__")
    if not isinstance(name, str) or name in ("__main__", "__mp_main__"):
        return None
    return name if getattr(sys.modules.get(name), "__dict__", None) is namespace else None


def is_users(namespace: Mapping[str, Any]) -> bool:
    module = module_of(namespace)
    return module is None or is_local(module)


def user_frames() -> Iterator[FrameType]:
    """Yield the frames of the user's code on the call stack, innermost first."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        file = Path(frame.f_code.co_filename)
        if is_users(frame.f_globals) and not (file.is_absolute() and _in_library_folder(file)):
            yield frame


def _search(name: str) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    if not parent:
        try:
            return importlib.util.find_spec(name)
        except (ImportError, ValueError):
            return None
    # `find_spec` would import the parent, and so run the user's code.
    package = find(parent)
    return _search_in(package.folders if package else (), name)


def _is_regular(top: str) -> bool:
    spec = _search(top)
    return spec is not None and spec.origin is not None


def _search_in(folders: Sequence[Path], name: str) -> ModuleSpec | None:
    last = name.rpartition(".")[2]
    portions = []
    for folder in folders:
        for file in (folder / last / "__init__.py", folder / f"{last}.py"):
            if file.is_file():
                return importlib.util.spec_from_file_location(name, file)
        for file in folder.glob(f"{last}.*so") if last.isidentifier() else ():
            return importlib.util.spec_from_file_location(name, file)
        if last and (folder / last).is_dir():
            portions.append(str(folder / last))
    if not portions:
        return None
    spec = ModuleSpec(name, None)
    spec.submodule_search_locations = portions
    return spec


def _is_installed(place: Path, name: str) -> bool:
    if _in_library_folder(place):
        return True
    # A folder that `pip install --target`, Nix or an HPC module put on the path.
    root = place.parents[min(name.count("."), len(place.parents) - 1)]
    return name.partition(".")[0] in _installed_in(root)


def _in_library_folder(path: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return any(path.is_relative_to(folder) for folder in _standard_folders())


@functools.cache
def _standard_folders() -> set[Path]:
    base = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    return {Path(sysconfig.get_path(name, vars=base)) for name in ("stdlib", "platstdlib")}


@functools.lru_cache(maxsize=64)
def _installed_in(folder: Path) -> set[str]:
    return {
        line.partition(",")[0].partition("/")[0].partition(".")[0]
        for record in folder.glob("*.dist-info/RECORD")
        for line in record.read_text(errors="replace").splitlines()
    }
