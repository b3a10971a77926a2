"""Lists the classes that read files lazily, and where each keeps its paths, for `LocalPaths`.

Only these are followed. Other objects often remember a path that they have finished reading, and a
sweep must not ship that file, or pause for it.
"""

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ..functions.reductions import Unsendable
from ..functions.signature import without_partials

_READER = re.compile(r"(?<!th)read|(?<!up)(?<!down)load|open|^Parquet", re.IGNORECASE)
_DEEPEST = 6


@dataclass(frozen=True)
class Held:
    """A path, exactly as an object holds it."""

    path: Any
    writable: bool = False
    written: bool = False


def paths_of(value: Any) -> list[Held]:
    """Give the paths that `value` itself will open. They may be URLs, or name nothing."""
    finder = by_class(value, _FINDERS)
    return [each for each in finder(value) if _is_path(each.path)] if finder else []


def by_class(value: Any, table: Mapping[str, Any]) -> Any:
    """Give the entry of `table` for the class of `value`, or for the nearest of its bases."""
    return next((table[name] for name in class_names(value) if name in table), None)


def class_names(value: Any) -> tuple[str, ...]:
    """Name the class of `value` and its bases as `package.Class`, so no library is imported."""
    return base_names(type(value))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=1024)
def base_names(kind: type) -> tuple[str, ...]:
    return tuple(f"{str(c.__module__).partition('.')[0]}.{c.__name__}" for c in kind.__mro__)


def is_local(filesystem: Any) -> bool:
    """Say whether a file system of fsspec or Arrow is this machine's disk."""
    if inner := by_class(filesystem, _WRAPPERS):
        return is_local(inner(filesystem))
    return not {"fsspec.LocalFileSystem", "pyarrow.LocalFileSystem"}.isdisjoint(
        class_names(filesystem)
    )


def arguments_of(filesystem: Any) -> dict[str, Any]:
    """Give the arguments that an fsspec file system was made with, by name."""
    names = list(inspect.signature(type(filesystem).__init__).parameters)[1:]
    return dict(zip(names, filesystem.storage_args, strict=False), **filesystem.storage_options)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PurePath) and str(value) != ""


def _zarr_zip(store: Any) -> list[Held]:
    mode = getattr(store, "_zmode", None) or store.mode
    if mode != "r":  # each trial would open it in that mode again, and "w" empties it
        raise Unsendable(f"a ZipStore with mode '{mode}'", "Close it, and open it with mode='r'.")
    return [Held(store.path)]


def _zarr_fsspec(store: Any) -> list[Held]:
    writable = store.mode != "r" if hasattr(store, "mode") else not store.read_only
    return [Held(store.path, writable)] * is_local(store.fs)


def _xarray_file(manager: Any) -> list[Held]:
    written = manager._mode in ("a", "w", "r+")
    return [Held(path, written, written) for path in manager._args[:1]]


def _fsspec_file(file: Any) -> list[Held]:
    written = "+" in file.mode
    return [Held(file.path, written, written)] * ("r" in file.mode and is_local(file.fs))


def _fsspec_layer(filesystem: Any) -> list[Held]:
    """Find the path of an archive, a table of references or a folder used as a file system."""
    given = arguments_of(filesystem)
    is_folder = "fsspec.DirFileSystem" in class_names(filesystem)
    path = given.get("fo") or (is_folder and given.get("path"))
    is_here = is_local(filesystem.fs) if is_folder else given.get("target_protocol") in _LOCAL
    written = given.get("mode", "r") != "r"
    return [Held(path, is_folder or written, written)] * is_here


def _dask_parquet(expression: Any) -> list[Held]:
    filesystem, path = expression.operand("filesystem"), expression.operand("path")
    is_here = filesystem is None or isinstance(filesystem, str) or is_local(filesystem)
    return [Held(each) for each in (path if isinstance(path, list | tuple) else [path])] * is_here


def _dask_fragment(wrapper: Any) -> list[Held]:
    return [Held(wrapper.fragment.path)] * is_local(wrapper.fragment.filesystem)


def _dask_layer(layer: Any) -> list[Held]:
    tasks = [task for task in layer.mapping.values() if type(task) is tuple and task]
    return [held for task in tasks if callable(task[0]) for held in _read_by(task[0], task[1:])]


def _read_by(function: Any, arguments: Any) -> list[Held]:
    """Find the files among a Dask task's arguments, if its function is named like a reader."""
    function = without_partials(function)
    if not _READER.search(getattr(function, "__name__", type(function).__name__)):
        return []
    paths = (each for each in _leaves(arguments) if _is_path(each))
    return [Held(each) for each in paths if os.path.splitext(each)[1] and os.path.isfile(each)]


def _leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    if type(value) not in (tuple, list, dict):
        yield value
    elif depth < _DEEPEST:
        for item in value.values() if type(value) is dict else value:
            yield from _leaves(item, depth + 1)


_LOCAL = (None, "file", "local")
_WRAPPERS = {
    "fsspec.AsyncFileSystemWrapper": lambda wrapper: wrapper.sync_fs,
    "fsspec.ArrowFSWrapper": lambda wrapper: wrapper.fs,
    "fsspec.CachingFileSystem": lambda cache: cache.fs,
    "pyarrow.PyFileSystem": lambda wrapper: getattr(wrapper.handler, "fs", None),
}
_FINDERS: dict[str, Callable[[Any], list[Held]]] = {
    "zarr.LocalStore": lambda store: [Held(store.root, not store.read_only)],
    "zarr.FsspecStore": _zarr_fsspec,
    "zarr.ZipStore": _zarr_zip,
    "zarr.DirectoryStore": lambda store: [Held(store.path, writable=True)],  # Zarr 2
    "zarr.FSStore": _zarr_fsspec,  # Zarr 2
    "xarray.CachingFileManager": _xarray_file,
    "xarray.PickleableFileManager": _xarray_file,
    "fsspec.FSMap": lambda mapper: [Held(mapper.root, writable=True)] * is_local(mapper.fs),
    "fsspec.OpenFile": _fsspec_file,
    "fsspec.LocalFileOpener": _fsspec_file,
    "fsspec.AbstractFileSystem": _fsspec_layer,
    "pyarrow.FileFragment": lambda fragment: [Held(fragment.path)] * is_local(fragment.filesystem),
    "datasets.MemoryMappedTable": lambda table: [Held(table.path)],  # Hugging Face
    "dask.ReadParquet": _dask_parquet,
    "dask.FragmentWrapper": _dask_fragment,
    "dask.FromMap": lambda frame: _read_by(frame.operand("func"), frame.operand("iterables")),
    "dask.Task": lambda task: _read_by(task.func, (task.args, task.kwargs)),
    "dask.MaterializedLayer": _dask_layer,
}
