"""Reads a function's parameters, and refuses at launch a function that a trial cannot call."""

import functools
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FunctionType
from typing import Any

from ...errors import InvalidSweep
from ...spec.code import Parameter, Signature
from ...spec.grid.grammar import spell

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def declared_signature(function: Callable[..., Any]) -> Signature:
    """Return the function's own parameters. Refuses what a trial could not call by keyword."""
    name = name_of(function)
    _check_kind(function, name)
    parameters = parameters_of(function)
    for parameter in parameters:
        if parameter.kind is parameter.POSITIONAL_ONLY and parameter.default is parameter.empty:
            raise InvalidSweep(
                f"'{name}' takes '{parameter.name}' by position only, but trials pass parameters "
                "by name. Remove the `/`, or fix the value with functools.partial.",
                field="code",
            )
    return Signature(
        name=name,
        parameters=[describe(each) for each in parameters if each.kind in _BY_NAME],
        takes_any=any(each.kind is each.VAR_KEYWORD for each in parameters),
    )


def optional(name: str, default: str | None = None) -> Parameter:
    return Parameter(name=name, required=False, default=default)


def signature_of(name: str, parameters: Iterable[Parameter], takes_any: bool) -> Signature:
    """Make a signature that has the first parameter of each name."""
    found: dict[str, Parameter] = {}
    for parameter in parameters:
        found.setdefault(parameter.name, parameter)
    return Signature(name=name, parameters=list(found.values()), takes_any=takes_any)


def name_of(function: Callable[..., Any]) -> str:
    inner = without_partials(function)
    name = getattr(inner, "__name__", None)
    return name.strip("<>") if isinstance(name, str) else type(inner).__name__


def without_partials(function: Callable[..., Any]) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return function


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


def _check_kind(function: Callable[..., Any], name: str) -> None:
    inner = without_partials(function)
    body = inner if inspect.isroutine(inner) else type(inner).__call__
    if not callable(inner):
        problem = (
            f"The code must be a function, but this is a value of type {type(inner).__name__}. "
            "Pass the function itself, as in `launch(train, ...)`, without calling it."
        )
    elif inspect.isclass(inner):
        problem = (
            f"'{name}' is a class, so a trial would only build an instance. "
            "Launch a function that builds one, trains it and returns its metrics."
        )
    elif inspect.iscoroutinefunction(body) or inspect.isasyncgenfunction(body):
        problem = (
            f"'{name}' is an `async def`, so calling it runs nothing. "
            f"Launch a plain function that returns `asyncio.run({name}(...))`."
        )
    elif inspect.isgeneratorfunction(body):
        problem = (
            f"'{name}' is a generator, so calling it runs nothing. "
            "Replace `yield` with `gf.report(...)`, and return the final metrics."
        )
    else:
        return
    raise InvalidSweep(problem, field="code")


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        if inspect.isfunction(function) and hasattr(function, "__wrapped__"):
            # A wrapper that names its own parameters is what gets called, whatever it wraps.
            own = list(inspect.signature(function, follow_wrapped=False).parameters.values())
            if not any(each.kind is each.VAR_KEYWORD for each in own):
                return own
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError) as error:
        raise InvalidSweep(
            f"The parameters of '{name_of(function)}' cannot be read ({error}). "
            "Launch a plain function that calls it.",
            field="code",
        ) from None


def describe(parameter: inspect.Parameter) -> Parameter:
    required = parameter.default is parameter.empty
    default = None if required else spell(parameter.default)
    return Parameter(name=parameter.name, required=required, default=default)
