"""Names captured objects as the user knows them, for `ObjectGraph` and for messages."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from ...errors import InvalidSweep
from .. import origins
from .reducing import Reducer


@dataclass(frozen=True, eq=False)
class Variable:
    """A captured value, with the name that the user's code has for it."""

    name: str
    value: Any
    user: str | None = None  # the first function found to read it

    def __str__(self) -> str:
        return f"'{self.name}' (used by {self.user})" if self.user else f"'{self.name}'"


def variables_of(holder: Any, reducer: Reducer, owner: Variable | None) -> Iterator[Variable]:
    """List the named parts of a function, class or partial that is pickled by value."""
    if type(holder) is FunctionType:
        yield from _of_function(holder, reducer, owner)
    elif issubclass(type(holder), type):
        for name, value in sorted(vars(holder).items()):
            is_data = not hasattr(type(value), "__get__")
            if is_data and not name.startswith(("__", "_abc_", "_value2member", "_member_")):
                yield Variable(f"{holder.__name__}.{name}", value)
    elif type(holder) is functools.partial:
        user = getattr(holder.func, "__name__", None)
        yield from (Variable(name, value, user) for name, value in holder.keywords.items())


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


def defaults_of(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    positional = zip(names, reversed(function.__defaults__ or ()), strict=False)
    return {**dict(positional), **(function.__kwdefaults__ or {})}


def _of_function(
    function: FunctionType, reducer: Reducer, owner: Variable | None
) -> Iterator[Variable]:
    user = function.__qualname__.rpartition("<locals>.")[2]
    captured = reducer.captured(function)
    if "get_ipython" in captured and origins.is_users(function.__globals__):
        raise InvalidSweep(
            f"{user} uses a magic, a `!` command or get_ipython(), but trials run outside "
            "IPython. Use plain Python there, such as subprocess.run().",
            field="code",
        )
    values = [*captured.items(), *closure_of(function).items(), *defaults_of(function).items()]
    is_library = not origins.is_users(function.__globals__)
    for name, value in values:
        # The inner names of a library's decorator would mean nothing to the user.
        yield replace(owner, value=value) if owner and is_library else Variable(name, value, user)
