"""Reopens, for reading, the file objects that their own libraries cannot pickle."""

import importlib
from typing import Any

_open_files: list[Any] = []


def open_file(module: str, opener: str, path: str, options: dict[str, Any]) -> Any:
    return getattr(importlib.import_module(module), opener)(path, **options)


def open_netcdf(path: str, settings: dict[str, dict[str, bool]]) -> Any:
    """Open a file with netCDF4. `settings` has the methods to call on each of its variables."""
    file = open_file("netCDF4", "Dataset", path, {})
    for name, setters in settings.items():
        for setter, value in setters.items():
            getattr(file[name], setter)(value)
    return file


def member(file: Any, name: str) -> Any:
    """Give a group or variable of an open file, and keep the file open for the whole trial."""
    _open_files.append(file)
    return file[name]


def map_array(
    path: str, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...], offset: int
) -> Any:
    """Give a view of a memory map. What a trial writes to it stays in that trial."""
    numpy = importlib.import_module("numpy")
    return numpy.ndarray(shape, dtype, numpy.memmap(path, mode="c"), offset, strides)
