"""Finds the variables that a `%%gpufarm --run` cell has set or changed, for its notebook."""

import hashlib
import io
import pickle
import sys
from collections.abc import Collection
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from . import arrays

# The keys that are no variables. Unpickling the submodules imports them, as `import a.b` would.
LAST, DELETED, SUBMODULES = "_", "__deleted__", "__submodules__"
LARGEST_LAZY = 1_000_000_000  # bytes
_SCALARS = (bool, int, float, complex, str, bytes, type(None))


class CellVariables(dict[str, Any]):
    """The result of such a cell. `dumping` ties its functions and objects to the notebook's."""

    namespace: dict[str, Any]  # the cell's globals
    unchanged: dict[str, Any]  # the notebook's own objects, which need not travel back
    absent: Collection[str]  # the packages that the cell imports and the notebook lacks


class Before:
    """Remembers the variables as they are before the cell runs. `program` is the cell's."""

    def __init__(self, namespace: dict[str, Any], program: dict[str, Any]) -> None:
        self._namespace, self._program = namespace, program
        self._values = dict(namespace)
        shared = (name for name in program["outer"] if name in namespace)
        self._digests = {name: _digest(namespace[name]) for name in shared}

    def changes(self, last: Any) -> CellVariables:
        """Collect what is new, was assigned, or was changed in place, as a model by training."""
        found, now = CellVariables(), self._namespace
        found.namespace, found.unchanged, found.absent = now, {}, self._program["absent"]
        for name, value in list(now.items()):
            if name == LAST or (name.startswith("__") and name.endswith("__")):
                continue
            if self._has_changed(name, value):
                found[name] = value
            elif name in self._digests and type(value) not in _SCALARS:
                found.unchanged[name] = value
        found[LAST], found[DELETED] = last, sorted(self._digests.keys() - now.keys())
        found[SUBMODULES] = [sys.modules[n] for n in self._program["imports"] if n in sys.modules]
        return found

    def _has_changed(self, name: str, value: Any) -> bool:
        if name not in self._values or value is not self._values[name]:
            return True
        if name not in self._digests:
            return False
        return self._digests[name] is None or _digest(value) != self._digests[name]


def is_too_large(value: Any) -> bool:
    """Say whether this is a lazy array that would fill the memory if it were loaded."""
    library = arrays.library_of(value)
    if library == "xarray" and type(value).__name__ in ("Dataset", "DataArray"):
        parts = value.variables.values() if hasattr(value, "data_vars") else [value.variable]
        return bool(sum(part.nbytes for part in parts if not part._in_memory) > LARGEST_LAZY)
    return library == "dask" and type(value).__name__ == "Array" and value.nbytes > LARGEST_LAZY


class _Hasher(pickle.Pickler):
    """Pickles data by its content. Code, and what can't be pickled, counts by its identity."""

    def persistent_id(self, value: Any) -> int | None:
        is_code = issubclass(type(value), type | FunctionType | ModuleType | io.IOBase)
        return id(value) if is_code else None

    def reducer_override(self, value: Any) -> Any:
        try:
            reduction = value.__reduce_ex__(5)
        except Exception:
            reduction = ""
        return (int, (id(value),)) if isinstance(reduction, str) else reduction


def _digest(value: Any) -> bytes | None:
    digest = hashlib.sha256()
    if isinstance(value, type) and value.__module__ == "__main__":  # it may hold settings
        value = {name: item for name, item in vars(value).items() if not name.startswith("_")}

    def write(data: Any) -> None:
        digest.update(data.raw() if isinstance(data, pickle.PickleBuffer) else data)

    try:
        _Hasher(SimpleNamespace(write=write), protocol=5).dump(value)
    except Exception:
        return None
    return digest.digest()
