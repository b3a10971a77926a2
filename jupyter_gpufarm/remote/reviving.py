"""The constructors that a snapshot's pickle calls. Stored pickles name them: don't rename any."""

import builtins
import functools
import importlib
import mmap
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType
from typing import Any

_MOST_MAPS = 200  # each map holds a file descriptor


@dataclass
class _Context:
    """The snapshot that is being loaded. A pickle cannot pass it to the constructors."""

    payload: Mapping[str, str] = field(default_factory=dict)
    work: str = ""
    main: dict[str, Any] = field(default_factory=dict)
    maps: int = 0


_context = _Context()


def begin(payload: Mapping[str, str], work: str, main: dict[str, Any]) -> None:
    _context.payload, _context.work, _context.main = payload, work, main


def open_blob(name: str) -> mmap.mmap | bytearray:
    """Open a blob as a private, writable buffer. Trials share the pages that they only read."""
    with open(_context.payload[name], "rb") as file:
        if _context.maps < _MOST_MAPS:
            _context.maps += 1
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        data = bytearray(os.fstat(file.fileno()).st_size)
        file.readinto(data)
        return data


def main_namespace() -> dict[str, Any]:
    _context.main.setdefault("__builtins__", builtins)
    return _context.main


def module_namespace(name: str) -> dict[str, Any]:
    return vars(importlib.import_module(name))


def new_namespace(name: str | None, package: str | None) -> dict[str, Any]:
    return {"__name__": name, "__package__": package, "__builtins__": builtins}


def module_attribute(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def in_working_folder(path: str) -> str:
    return os.path.join(_context.work, path)


def new_function(
    code: CodeType, namespace: dict[str, Any], cells: tuple[CellType, ...] | None
) -> FunctionType:
    return FunctionType(code, namespace, closure=cells)


def fill_function(function: FunctionType, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    captured, attributes = state
    function.__globals__.update(captured)
    for name, value in attributes.items():
        setattr(function, name, value)


def new_cell() -> CellType:
    return CellType()


def fill_cell(cell: CellType, state: tuple[Any]) -> None:
    (cell.cell_contents,) = state


def new_cache(function: Callable[..., Any], maxsize: int | None, typed: bool) -> Any:
    return functools.lru_cache(maxsize, typed)(function)


def new_array(blob: str, dtype: Any, shape: tuple[int, ...], order: str) -> Any:
    numpy = importlib.import_module("numpy")
    return numpy.ndarray(shape, dtype, open_blob(blob), order=order)


def new_storage(data: str | bytearray, device: str) -> Any:
    """Build a PyTorch storage from a blob's name or from its bytes."""
    torch = importlib.import_module("torch")
    if isinstance(data, str):
        tensor = torch.frombuffer(open_blob(data), dtype=torch.uint8)
    elif data:
        tensor = torch.frombuffer(data, dtype=torch.uint8).clone()  # aligned and resizable
    else:
        tensor = torch.empty(0, dtype=torch.uint8)
    return tensor.to(device).untyped_storage()


def new_typed_storage(storage: Any, dtype: Any) -> Any:
    torch = importlib.import_module("torch")
    return torch.storage.TypedStorage(wrap_storage=storage, dtype=dtype, _internal=True)
