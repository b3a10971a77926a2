"""Unpickles what `dumping` wrote. Stored results name these functions: don't rename any."""

import importlib
import marshal
import pickle
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType
from typing import IO, Any

from .fingerprints import fingerprint

ReadArray = Callable[[str, str], Any]  # from a kind, "array" or "label", and a name

# Classes that came from a result. Each may hold the state of its own trial, so none serves another.
_restored: "weakref.WeakSet[type]" = weakref.WeakSet()


class OtherPython(Exception):
    """The pickle has code of another minor version of Python, which would crash this one."""


@dataclass(frozen=True, repr=False)
class NotKept:
    """Stands in a result for a part that could not be pickled."""

    name: str
    reason: str

    def __repr__(self) -> str:
        return f"<not kept: {self.reason}>"


def load(
    value: IO[bytes], open_classes: Callable[[], IO[bytes]], read_array: ReadArray
) -> tuple[Any, list[str]]:
    """Return the object, and warnings about it. This runs the code that the pickle names."""
    loader = _Loader(open_classes, read_array)
    return loader.load(value), loader.warnings


class _Loader:
    """Gives a pickle the three functions that depend on where it is stored."""

    def __init__(self, open_classes: Callable[[], IO[bytes]], read_array: ReadArray) -> None:
        self.warnings: list[str] = []
        self._open_classes, self._read_array = open_classes, read_array
        self._classes: list[type] | None = None

    def load(self, file: IO[bytes]) -> Any:
        bound = {"stored": self._read_array, "not_kept": self._not_kept, "own_class": self._class}

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, stand_in: Any) -> Any:
                return stand_in

            def find_class(self, module: str, name: str) -> Any:
                is_bound = module == __name__ and name in bound
                return bound[name] if is_bound else super().find_class(module, name)

        return Unpickler(file).load()

    def _not_kept(self, name: str, reason: str) -> NotKept:
        self.warnings.append(f"'{name}' of this result was not kept: {reason}. The rest is whole.")
        return NotKept(name, reason)

    def _class(self, module: str, name: str, mark: str | None, own: list[str], index: int) -> type:
        """Prefer the caller's own class, so that `isinstance` holds, if it is the same."""
        candidates = list(_classes_named(module, name))
        for candidate in candidates:
            with suppress(Exception):  # then it can't be told to be the same
                if fingerprint(candidate, set(own).__contains__) == mark:
                    return candidate
        try:
            if self._classes is None:
                with self._open_classes() as file:
                    found = self.load(file)
                if isinstance(found, str):  # why they could not be pickled
                    raise LookupError(found)
                self._classes = found
                _restored.update(found)
        except Exception as error:
            if not candidates:
                raise LookupError(
                    f"its class {name} is not defined here, and the trial's copy can't be used "
                    f"({error}). Run the cell that defines it, or import it, and try again"
                ) from error
            self.warnings.append(
                f"The trial's copy of the class {name} can't be used ({error}), so the result has "
                "the one that is defined here. Check that it has not changed since."
            )
            return candidates[0]
        if candidates and candidates[0].__qualname__ == name:
            self.warnings.append(
                f"The class {name}, or a variable that it reads, is not what it was in the trial. "
                f"The result has the trial's own copy, so isinstance(..., {name}) is False."
            )
        assert self._classes is not None
        return self._classes[index]


def _classes_named(module: str, name: str) -> Iterator[type]:
    """Yield this process's classes of that name: the one that the name leads to, else any."""
    with suppress(Exception):
        found = getattr(importlib.import_module(module), name)
        if isinstance(found, type) and found not in _restored:
            yield found
            return
    # A class that was defined in a function or a class can't be reached by its name.
    pending, seen = [object], set()
    while pending:
        for kind in reversed(type.__subclasses__(pending.pop())):  # the newest first
            if id(kind) not in seen:
                seen.add(id(kind))
                pending.append(kind)
                is_named = kind.__name__ == name and kind.__module__ == module
                if is_named and kind not in _restored:
                    yield kind


def stored(kind: str, name: str) -> Any:
    """Stand for an array that has a file of its own. `load` replaces this function."""
    raise NotImplementedError("Read this file with Trial.result().")


def not_kept(name: str, reason: str) -> NotKept:
    """Stand for a part that was left out. `load` replaces this function."""
    return NotKept(name, reason)


def own_class(module: str, name: str, mark: str | None, own: list[str], index: int) -> type:
    """Stand for a class of the user's. `load` replaces this function."""
    raise NotImplementedError("Read this file with Trial.result().")


def left_behind(name: str, reason: str) -> NotKept:
    """Stand for a whole variable of a cell, which `client/running/cells.py` warns of."""
    return NotKept(name, reason)


def same(value: Any) -> Any:
    return value


def code(python: tuple[int, int], data: bytes) -> CodeType:
    if python != sys.version_info[:2]:
        versions = (*python, *sys.version_info[:2])
        raise OtherPython("it has code of Python {}.{}, and this is {}.{}".format(*versions))
    compiled: CodeType = marshal.loads(data)
    return compiled


def tensor(library: str, array: Any, dtype: Any) -> Any:
    """Make a tensor of PyTorch, JAX or TensorFlow."""
    if library == "torch":
        return importlib.import_module("torch").as_tensor(array).to(dtype)
    if library == "tensorflow":
        return importlib.import_module("tensorflow").cast(array, dtype)
    return importlib.import_module("jax.numpy").asarray(array, dtype)


def masked_array(array: Any, mask: Any, dtype: Any, fill_value: Any) -> Any:
    numpy = importlib.import_module("numpy")
    data = numpy.where(mask, 0, array).astype(dtype)
    return numpy.ma.MaskedArray(data, mask, fill_value=fill_value)


def rows(parts: list[Any]) -> Any:
    return importlib.import_module("numpy").stack(parts)


def keras_object(classes: list[type], make: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Load a Keras model, whose file knows the user's classes only by their names."""
    saving = importlib.import_module("keras").saving
    with saving.custom_object_scope({kind.__name__: kind for kind in classes}):
        return make(*arguments)
