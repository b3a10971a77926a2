"""Replaces the local paths inside lazy readers with values that resolve on the worker."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from ...remote.captured import files
from ..functions.reductions import Call, Reduction, default_reduction
from ..includes import Selection
from . import holders, open_files
from .holders import Held, class_names
from .shipping import MOST_BYTES, DataSource

_DEEPEST = 10
_XARRAY = {"xarray.Dataset", "xarray.DataArray", "xarray.DataTree", "xarray.Variable"}
_PACKAGES = {"zarr", "xarray", "fsspec", "pyarrow", "dask", "distributed", "datasets"}
_PACKAGES |= {"h5py", "h5netcdf", "netCDF4", "numpy"}


class LocalPaths:
    """Reduces the objects that read local files, for `Reducer`, and lists those files."""

    def __init__(self, selection: Selection) -> None:
        self.sources: dict[tuple[str, str], DataSource] = {}
        self.labels: set[str] = set()  # paths that objects keep only as a record
        self._selection = selection
        self._done: dict[int, tuple[Any, Reduction]] = {}  # keeps values alive, so ids stay unique
        self._ids: dict[str, str] = {}
        self._plain: set[type] = set()  # classes that hold no paths, remembered for speed

    def reduce(self, value: Any) -> Reduction | None:
        """Say how to rebuild `value` on a worker, or give None if it needs no change."""
        kind = type(value)
        if kind in self._plain:
            return None
        if not any(name.partition(".")[0] in _PACKAGES for name in class_names(value)):
            self._plain.add(kind)
            return None
        if id(value) not in self._done and (reduction := self._reduce(value)):
            self._done[id(value)] = (value, reduction)
        return self._done[id(value)][1] if id(value) in self._done else None

    def mark_written(self, value: Any) -> None:
        """Note that the code assigns to items of `value`, if that is a store or a Zarr array."""
        is_zarr = any(name.startswith("zarr.") for name in class_names(value))
        store = getattr(value, "store", value) if is_zarr else value
        for held in holders.paths_of(store):
            for source in self.sources.values():
                is_meant = source.path == _absolute(held.path) and source.writable
                if is_meant and (store is value or source.part in ("", value.path)):
                    source.written = True

    def _reduce(self, value: Any) -> Reduction | None:
        names = class_names(value)
        if names[0] == "numpy.memmap":
            return self._memory_map(value)
        if names[0] == "zarr.StorePath":
            return self._zarr_node(value)
        if _XARRAY.intersection(names):
            self.labels.add(str((getattr(value, "_encoding", None) or {}).get("source")))
            return _without_closer(value)
        if reduction := open_files.reduce(value, self._locate):
            return reduction
        changes = {
            held.path: place for held in holders.paths_of(value) if (place := self._place(held))
        }
        if changes and "dask.ReadParquet" in names:
            return _read_parquet(value, changes)
        changes |= self._random_ids(value, names)
        return _replaced(default_reduction(value), changes) if changes else None

    def _place(self, held: Held, part: str = "") -> Call | None:
        """Give what stands for a path on the worker, or None unless it names local files."""
        path = _absolute(held.path)
        source = DataSource(path or "", part, held.writable, held.written)
        if path is None or not source.matches():
            return None
        place = self._locate(source)
        return Call(Path, (place,)) if isinstance(held.path, PurePath) else place

    def _locate(self, source: DataSource) -> Call:
        known = self.sources.setdefault((source.path, source.part), source)
        known.writable |= source.writable
        known.written |= source.written
        known.linked = list(dict.fromkeys([*known.linked, *source.linked]))
        known.movable &= source.movable
        return Call(files.locate, (source.path, source.part))

    def _memory_map(self, array: Any) -> Reduction | None:
        """Reopen a map that is too large or is excluded. Any other is copied, like an array."""
        is_excluded = array.filename and self._selection.excludes_path(str(array.filename))
        if array.nbytes > MOST_BYTES or is_excluded:
            return open_files.memory_map(array, self._locate)
        return None

    def _zarr_node(self, node: Any) -> Reduction | None:
        """Ship only the folder of one Zarr 3 array or group, not its whole store."""
        attributes = {"zarr.LocalStore": "root", "zarr.FsspecStore": "path"}
        attribute = holders.by_class(node.store, attributes)
        for held in holders.paths_of(node.store) if attribute and node.path else ():
            if place := self._place(held, node.path):
                store = copy.copy(node.store)
                setattr(store, attribute, place)
                return type(node), (store, node.path)
        return None

    def _random_ids(self, value: Any, names: tuple[str, ...]) -> dict[Any, Any]:
        """Number the random ids of open files and locks, so that a new kernel has one digest."""
        attributes = {
            "xarray.CachingFileManager": "_manager_id",
            "xarray.SerializableLock": "token",
            "dask.SerializableLock": "token",
        }
        text = getattr(value, attributes[names[0]], None) if names[0] in attributes else None
        if not isinstance(text, str) or (len(text), text.count("-")) != (36, 4):
            return {}
        return {text: self._ids.setdefault(text, f"gpufarm-{len(self._ids)}")}


def _absolute(path: Any) -> str | None:
    text = os.fspath(path).removeprefix("file://").removeprefix("local://")
    return None if "://" in text else os.path.abspath(os.path.expanduser(text))


def _without_closer(value: Any) -> Reduction | None:
    """Drop what `close()` would close. Data that is in memory then needs no file at all."""
    if getattr(value, "_close", None) is None:
        return None
    make, arguments, state, *rest = value.__reduce_ex__(5)
    parts = [
        {**part, "_close": None} if part and "_close" in part else part
        for part in (state if isinstance(state, tuple) else [state])
    ]
    return make, arguments, tuple(parts) if isinstance(state, tuple) else parts[0], *rest


def _read_parquet(expression: Any, changes: Mapping[Any, Any]) -> Reduction:
    """Change only the path, since a column may have the folder's name, and drop the file list."""
    make, (kind, *operands, token, _) = expression.__reduce__()
    named = dict(zip(expression._parameters, operands, strict=True))
    named |= {"path": _replaced(named["path"], changes), "_dataset_info_cache": None}
    return make, (kind, *named.values(), token, {})


def _replaced(value: Any, changes: Mapping[Any, Any], depth: int = 0) -> Any:
    """Apply `changes` within plain containers. Those that need none are not copied."""
    if isinstance(value, str | PurePath):
        return changes.get(value, value)
    if type(value) not in (tuple, list, dict) or depth > _DEEPEST:
        return value
    old = list(value.values()) if type(value) is dict else value
    new = [_replaced(item, changes, depth + 1) for item in old]
    if all(before is after for before, after in zip(old, new, strict=True)):
        return value
    return dict(zip(value, new, strict=True)) if type(value) is dict else type(value)(new)
