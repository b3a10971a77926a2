"""Tells whether a class in the caller's process is the one that a trial had.

A name is not enough: the cell may have been edited since, or a method may read a variable that the
trial set. The fingerprint covers the code of the methods and all that they read.
"""

import dataclasses
import dis
import enum
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from . import arrays

_DEEPEST = 12
_DEVICE = r"(cpu|cuda|mps|gpu)(:\d+)?"  # it differs between the notebook and the worker by design
_WRAPPED = ("__func__", "__wrapped__", "fget", "func")


def fingerprint(kind: type, is_own: Callable[[str], bool]) -> str:
    """Hash a class. `is_own` tells the user's modules, whose code counts, from libraries."""
    return hashlib.sha256(repr(_Walk(is_own).of(kind, 0)).encode()).hexdigest()[:16]


class _Walk:
    """Describes objects by their content, and a library's by their names."""

    def __init__(self, is_own: Callable[[str], bool]) -> None:
        self._is_own = is_own
        self._seen: set[int] = set()  # classes and functions

    def of(self, value: Any, depth: int) -> Any:
        kind, below = type(value), depth + 1
        if kind is str and re.fullmatch(_DEVICE, value):
            return "device"
        if value is None or kind in (bool, int, float, complex, str, bytes, range):
            return value
        if depth > _DEEPEST:
            return None
        if isinstance(value, type | FunctionType):
            return self._definition(value, below)
        if isinstance(value, CodeType):
            constants = [self.of(each, depth) for each in value.co_consts]
            return value.co_code, value.co_names, value.co_varnames, constants
        if isinstance(value, enum.Enum):
            return value.name, self.of(value.value, below)
        if isinstance(value, list | tuple):
            return [self.of(each, below) for each in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(each) for each in value if type(each) in (int, float, str))
        if isinstance(value, dict):
            return [(self.of(key, below), self.of(item, below)) for key, item in value.items()]
        if isinstance(value, ModuleType):
            return value.__name__
        if hasattr(kind, "__array__"):
            return _hash_of_array(value)
        if self._is_own(kind.__module__) or kind.__name__ in ("Namespace", "SimpleNamespace"):
            return self.of(kind, below), self.of(_fields(value), below)
        inner = next((name for name in _WRAPPED if name in dir(value)), None)
        return inner and self.of(getattr(value, inner, None), below)

    def _definition(self, value: Any, depth: int) -> Any:
        if isinstance(value, FunctionType):
            module = value.__globals__.get("__name__") or ""
            if not self._is_own(module):  # a library's, or its wrapper around one of the user's
                return value.__name__, self.of(getattr(value, "__wrapped__", None), depth)
        elif not self._is_own(value.__module__):
            return value.__name__
        if id(value) in self._seen:
            return value.__name__
        self._seen.add(id(value))
        return self._class(value, depth) if isinstance(value, type) else self._code(value, depth)

    def _class(self, kind: type, depth: int) -> Any:
        if issubclass(kind, enum.Enum):
            members = {name: each.value for name, each in kind.__members__.items()}
        else:
            members = {"fields": list(getattr(kind, "__dataclass_fields__", ()))}
        for name, item in sorted(vars(kind).items()):
            is_pythons = name.startswith("_") and name.endswith("_")
            is_written = isinstance(item, FunctionType) and item.__code__.co_filename != "<string>"
            if is_written or not is_pythons:
                members[name] = item
        described = [(name, self.of(item, depth)) for name, item in members.items()]
        bases = [self.of(base, depth) for base in kind.__bases__]
        return bases, [each for each in described if each[1] is not None]

    def _code(self, function: FunctionType, depth: int) -> Any:
        variables = function.__globals__
        names = sorted(set(_globals_read(function.__code__)) & variables.keys())
        cells = [_content(cell) for cell in function.__closure__ or ()]
        defaults = function.__defaults__, function.__kwdefaults__
        return self.of([function.__code__, defaults, cells, [variables[n] for n in names]], depth)


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _fields(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return dict(getattr(value, "__dict__", {}))


def _hash_of_array(value: Any) -> Any:
    """Hash an array that is in memory. One that is lazy or holds objects counts by its shape."""
    library = arrays.library_of(value)
    if library == "pandas":
        value = sys.modules["numpy"].asarray(value)
    is_lazy = library == "dask" or not getattr(value, "_in_memory", library != "xarray")
    if is_lazy or library in ("zarr", "h5py") or (array := arrays.as_array(value)) is None:
        return repr(getattr(value, "shape", None))
    return array.shape, hashlib.sha256(array.tobytes()).hexdigest()
