"""What a function mentions and how it uses a parameter, read from bytecode, which it always has."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

from ... import origins

Use = Literal["items", "attributes", "assigned"]
_MOST_FUNCTIONS = 500


def text_of(function: Any) -> str:
    """Write the names and strings of a function, and of the user's code that it refers to.

    The result is like source where patterns need it: `wandb.config.lr`, `'seed'`, `.init() as run`.
    """
    pending, seen, lines = [function], {id(function)}, []
    for value in pending:
        found = list(_inner_functions(value))
        if isinstance(value, FunctionType) and origins.is_users(value.__globals__):
            scope = _scope(value)
            lines += [_line(code, scope) for code in _codes(value.__code__)]
            names = {name for code in _codes(value.__code__) for name in _names(code)}
            found += [scope[name] for name in names if name in scope]
            modules = [each for each in found if _is_local_module(each)]
            found += [vars(each)[name] for each in modules for name in names & vars(each).keys()]
        for each in found:
            if callable(each) and id(each) not in seen and len(pending) < _MOST_FUNCTIONS:
                seen.add(id(each))
                pending.append(each)
    return "\n".join(lines)


def use_of(function: Any, name: str) -> Use | None:
    """Say whether the function reads `name["lr"]` or `name.lr`, or else first assigns `name`."""
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    codes = (
        [each for each in _codes(code) if each is code or name in each.co_freevars] if code else []
    )
    steps = [step for each in codes for step in dis.get_instructions(each)]
    use: Use | None = None
    for step, second, third in zip(steps, steps[1:], steps[2:], strict=False):
        last = step.argval[-1] if isinstance(step.argval, tuple) and step.argval else step.argval
        if last != name or not step.opname.endswith(("FAST", "DEREF", "BORROW", "CHECK")):
            continue
        if "LOAD" not in step.opname:
            return use or "assigned"
        is_item = third.opname == "BINARY_SUBSCR" or third.argrepr == "[]"
        is_attribute = second.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if (is_item and isinstance(second.argval, str) and second.opname == "LOAD_CONST") or (
            second.opname == "DICT_MERGE" or (is_attribute and second.argval in ("get", "items"))
        ):
            return "items"
        if is_attribute and not hasattr(dict, second.argval):
            use = "attributes"
    return use


def _inner_functions(value: Any) -> Iterator[Any]:
    if isinstance(value, functools.partial):
        yield value.func
    elif inspect.ismethod(value):
        yield from (value.__func__, type(value.__self__))
    elif isinstance(value, FunctionType):
        yield from filter(None, [getattr(value, "__wrapped__", None)])
    elif isinstance(value, type):
        yield from (each for each in vars(value).values() if isinstance(each, FunctionType))
    else:
        yield type(value)


def _scope(function: FunctionType) -> dict[str, Any]:
    scope = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            scope[name] = cell.cell_contents
    return scope


def _is_local_module(value: Any) -> bool:
    return type(value) is ModuleType and origins.is_local(value.__name__)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names(code: CodeType) -> tuple[str, ...]:
    return code.co_names + code.co_freevars


def _line(code: CodeType, scope: dict[str, Any]) -> str:
    words = []
    for step in dis.get_instructions(code):
        value = step.argval
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            words.append(f".{value}{'(' * ('METHOD' in step.opname or 'NULL' in step.argrepr)}")
        elif step.opname == "STORE_ATTR":
            words.append(f".{value} = ")
        elif step.opname.startswith("CALL"):
            words.append(")")
        elif step.opname == "LOAD_CONST" and isinstance(value, str | tuple):
            words.append(f" {value!r}")
        elif isinstance(value, str) and step.opname.startswith("STORE"):
            words.append(f" as {value}\n")
        elif isinstance(value, str):
            module = scope.get(value)
            words.append(f" {module.__name__ if isinstance(module, ModuleType) else value}")
    return "".join(words)
