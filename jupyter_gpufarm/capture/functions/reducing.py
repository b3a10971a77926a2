"""Pickles a snapshot as cloudpickle would, but with repeatable bytes and a single `__main__`."""

import builtins
import functools
import importlib
import io
import marshal
import os
import pickle
import sys
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any, BinaryIO

import cloudpickle

from ...remote import formulas, reviving
from .. import origins
from ..data.credentials import Secrets
from ..data.holders import class_names
from ..data.local_paths import LocalPaths
from ..includes import Selection
from ..sources import Listings
from .arrays import Arrays
from .bytecode import renamed, uses_of
from .reductions import Call, Reduction

# Pickle these by name, so that a trial uses the worker's own. `from random import shuffle`, for
# one, captures `random._inst`, and a copy of that would ignore the trial's seed.
_SINGLETONS = (
    ("random", "_inst"),
    ("numpy.random.mtrand", "_rand"),
    ("torch", "default_generator"),
    ("os", "environ"),
    ("sys", "stdout"),
    ("sys", "stderr"),
    ("dataclasses", "MISSING"),
    ("dataclasses", "_HAS_DEFAULT_FACTORY"),
)
_ATTRIBUTES = ("name", "qualname", "module", "doc", "defaults", "kwdefaults", "annotations", "dict")


@dataclass(eq=False)
class Compiled:
    """A code object, with the file name that tracebacks will show."""

    code: Any
    filename: str

    def __reduce__(self) -> Reduction:
        return marshal.loads, (marshal.dumps(renamed(self.code, self.filename)),)


class Reducer:
    """Takes each object apart, in the same way for `ObjectGraph` and for `dump`."""

    def __init__(
        self, arrays: Arrays, selection: Selection, secrets: Secrets, main: Mapping[str, Any]
    ) -> None:
        self.arrays = arrays
        self.paths = LocalPaths(selection)
        self.secrets = secrets
        self.listings = Listings()
        self.recomputed: set[tuple[int, str]] = set()  # globals that the worker computes itself
        self.devices: dict[int, formulas.Formula] = {}  # the same for objects, wherever they are
        self._cwd = selection.cwd
        self._namespaces = {id(main): Call(reviving.main_namespace)}
        self._launchers = {id(frame.f_globals) for frame in origins.user_frames()}
        self._cloud = cloudpickle.Pickler(io.BytesIO())
        self._singletons = {
            id(getattr(sys.modules[module], name)): (module, name)
            for module, name in _SINGLETONS
            if hasattr(sys.modules.get(module), name)
        }

    def reduce(self, value: Any) -> Any:
        """Return a reduction, or NotImplemented where pickle's own will do."""
        kind = type(value)
        if self.is_singleton(value):
            return reviving.module_attribute, self._singletons[id(value)]
        if id(value) in self.devices:
            return formulas.evaluate, (self.devices[id(value)],)
        if kind is FunctionType:
            return NotImplemented if is_importable(value) else self._function(value)
        if issubclass(kind, type):
            return self._class(value)
        if kind is CellType:
            return _cell(value)
        if issubclass(kind, ModuleType) and sys.modules.get(name := value.__name__) is value:
            return importlib.import_module, (name,)
        if reduction := self.paths.reduce(value):
            return reduction
        is_file = issubclass(kind, io.IOBase) and not issubclass(kind, io.StringIO | io.BytesIO)
        if is_file and not _reopens(value):
            raise pickle.PicklingError("an open file")
        reduction = self.arrays.reduce(value) or _wrapper(value)
        if reduction is None and kind in self._cloud.dispatch_table:
            reduction = self._cloud.dispatch_table[kind](value)
            if kind is typing.TypeVar and len(reduction[1]) > 2:
                return reduction[0], (*reduction[1][:-1], None)  # without its random id
        return reduction or NotImplemented

    def is_singleton(self, value: Any) -> bool:
        return id(value) in self._singletons

    def namespace(self, variables: Mapping[str, Any]) -> Call:
        if id(variables) not in self._namespaces:
            if module := self.shared_module(variables):
                call = Call(reviving.module_namespace, (module,))
            else:
                names = (variables.get("__name__"), variables.get("__package__"))
                call = Call(reviving.new_namespace, names)
            self._namespaces[id(variables)] = call
        return self._namespaces[id(variables)]

    def shared_module(self, variables: Mapping[str, Any]) -> str | None:
        """Name the module that a worker imports for these globals; None if they are captured."""
        return None if id(variables) in self._launchers else origins.module_of(variables)

    def captured(self, function: FunctionType) -> dict[str, Any]:
        """Return the globals that are pickled with a function."""
        variables = function.__globals__
        captured = {}
        for name in () if self.shared_module(variables) else uses_of(function.__code__).reads:
            if (id(variables), name) in self.recomputed or name in ("__name__", "__builtins__"):
                continue
            if name == "__file__" and isinstance(variables.get(name), str):
                file = Path(variables[name]).resolve()
                place = os.path.relpath(file, self._cwd) if self._cwd in file.parents else file.name
                captured[name] = Call(reviving.in_working_folder, (place,))
            elif name in variables:
                captured[name] = variables[name]
            elif name == "display" and hasattr(builtins, name):  # a builtin only in IPython
                captured[name] = getattr(builtins, name)
        return captured

    def _function(self, function: FunctionType) -> Reduction:
        code, variables = function.__code__, function.__globals__
        compiled = Compiled(code, self.listings.name(code.co_filename, variables))
        attributes = {f"__{name}__": getattr(function, f"__{name}__") for name in _ATTRIBUTES}
        arguments = (compiled, self.namespace(variables), function.__closure__)
        state = (self.captured(function), attributes)
        return reviving.new_function, arguments, state, None, None, reviving.fill_function

    def _class(self, kind: type) -> Any:
        reduction = self._cloud.reducer_override(kind)
        if reduction is NotImplemented or len(reduction) == 2:
            return reduction
        make, arguments, (attributes, slots), *rest = reduction
        arguments = (*arguments[:-2], None, arguments[-1])  # without its random id
        # Drop what depends on the class's line or on earlier pickling, to keep the digest stable.
        for name in ("__slotnames__", "__firstlineno__"):
            attributes.pop(name, None)
        if not attributes.get("__annotations__"):
            attributes.pop("__annotations__", None)
        if " at 0x" in str(attributes.get("__doc__")):  # a dataclass lists its defaults there
            del attributes["__doc__"]
        return make, arguments, (attributes, slots), *rest


def is_importable(value: Any) -> bool:
    """Say whether a function or class can be found again by its module and name."""
    module = getattr(value, "__module__", None)
    found: Any = None if module in ("__main__", "__mp_main__") else sys.modules.get(module or "")
    for part in getattr(value, "__qualname__", "").split("."):
        found = getattr(found, part, None)
    return found is value


def _reopens(file: Any) -> bool:
    """Say whether it is a file in a bucket, which fsspec opens again when it is unpickled."""
    return "fsspec.AbstractBufferedFile" in class_names(file) and file.mode == "rb"


def _cell(cell: CellType) -> Reduction:
    try:
        return reviving.new_cell, (), (cell.cell_contents,), None, None, reviving.fill_cell
    except ValueError:
        return reviving.new_cell, ()


def _wrapper(value: Any) -> Reduction | None:
    """Reduce the standard library's wrappers that pickle only by name, or that hold a lock."""
    kind = type(value)
    if kind is functools.cached_property:
        return kind, (value.func,), {"attrname": value.attrname}
    if kind is functools._lru_cache_wrapper and not is_importable(value):
        settings = value.cache_parameters()
        state = {name: item for name, item in vars(value).items() if name != "cache_parameters"}
        arguments = (value.__wrapped__, settings["maxsize"], settings["typed"])
        return reviving.new_cache, arguments, state
    if kind is typing.NewType and not is_importable(value):
        return kind, (value.__name__, value.__supertype__)
    return None


class _Pickler(pickle.Pickler):
    """Asks `reducer` first about each object."""

    reducer: Reducer

    def reducer_override(self, value: Any) -> Any:
        return self.reducer.reduce(value)


class _SecretPickler(_Pickler):
    """Leaves secrets out. It is slower, since pickle calls it for every string."""

    def persistent_id(self, value: Any) -> Any:
        return self.reducer.secrets.pieces(value)


def dump(header: Any, body: Any, reducer: Reducer, file: BinaryIO) -> None:
    pickle.dump(header, file, protocol=5)
    kind = _SecretPickler if reducer.secrets else _Pickler
    pickler = kind(file, protocol=5, buffer_callback=reducer.arrays.keep_in_band)
    pickler.reducer = reducer
    pickler.dump(body)
