"""Collects the syntax trees of the code that a sweep would run."""

import ast
import inspect
from collections.abc import Callable
from importlib.util import decode_source
from types import FunctionType
from typing import Any

from ..functions.bytecode import uses_of
from ..functions.signature import without_partials
from ..programs.kinds import Notebook, Script
from ..programs.notebooks.ipynb import Document
from ..programs.shipped_files import read_bytes
from ..sources import definition_of, text_of
from ..syntax import parse
from ..target import Target


def trees_of(target: Target) -> list[ast.AST]:
    """Return a file's trees, or a function's and then those of the user's functions it calls."""
    code = target.code
    if isinstance(code, Script):
        return [parse(decode_source(read_bytes(target.root / code.path)))]
    if isinstance(code, Notebook):
        return [*Document(target.root / code.path).trees]
    first = _plain(code) if callable(code) else None
    functions = [first] if first else []
    for function in functions:  # it grows
        for name in uses_of(function.__code__).reads:
            value = function.__globals__.get(name)
            if not isinstance(value, FunctionType) or value in functions:
                continue
            if value.__module__ == function.__module__:
                functions.append(value)
    return [tree for function in functions if (tree := definition_of(function.__code__))]


def function_text(code: Callable[..., Any]) -> str | None:
    """Return a function's definition as it was when its cell ran."""
    function = _plain(code)
    tree = function and definition_of(function.__code__)
    if function is None or tree is None:
        return None
    return ast.get_source_segment(text_of(function.__code__.co_filename), tree)


def _plain(code: Callable[..., Any]) -> FunctionType | None:
    inner = inspect.unwrap(without_partials(code))
    return inner if isinstance(inner, FunctionType) else None
