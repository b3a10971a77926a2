"""Reads from bytecode what a function uses and mentions, so that no source is needed."""

import dis
import functools
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

from .. import origins
from .signature import closure_of, without_partials

Use = Literal["items", "attributes", "assigned"]
_MOST_FUNCTIONS = 500


@dataclass(frozen=True)
class Uses:
    """The globals and imports of one code object, and of those nested in it."""

    reads: tuple[str, ...]  # globals that it may read, in order
    needs: frozenset[str]  # those that can be nothing but a global or a builtin
    writes: frozenset[str]
    imports: tuple[tuple[int, str], ...]  # leading dots, and a name whose end may be an attribute
    names: frozenset[str]  # every name and attribute


@functools.lru_cache(maxsize=1024)
def uses_of(code: CodeType) -> Uses:
    reads: dict[str, None] = {}
    needs, writes, names = set(), set(), set[str]()
    imports = []
    for inner in nested(code):
        names.update(inner.co_names)
        steps = [step for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "DELETE_GLOBAL"):
                reads[step.argval] = None
                needs.add(step.argval)
            elif step.opname in ("LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):  # a class body
                reads[step.argval] = None
            elif step.opname == "STORE_GLOBAL":
                writes.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                level, members = steps[index - 2].argval, steps[index - 1].argval
                imports.append((level, step.argval))
                imports += [(level, f"{step.argval}.{name}".lstrip(".")) for name in members or ()]
    return Uses(tuple(reads), frozenset(needs), frozenset(writes), tuple(imports), frozenset(names))


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def behaviour(code: CodeType) -> tuple[Any, ...]:
    """Return the parts of a code object that count for a digest: all but its file and lines."""
    return (
        code.co_qualname,
        code.co_code,
        code.co_exceptiontable,
        tuple(behaviour(each) if isinstance(each, CodeType) else each for each in code.co_consts),
        code.co_names,
        code.co_varnames,
        code.co_freevars,
        code.co_cellvars,
        code.co_argcount,
        code.co_posonlyargcount,
        code.co_kwonlyargcount,
        code.co_flags,
    )


def renamed(code: CodeType, filename: str) -> CodeType:
    constants = tuple(
        renamed(each, filename) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    return code.replace(co_filename=filename, co_consts=constants)


def line_range(code: CodeType) -> range:
    ends = [end for inner in nested(code) for _, end, _, _ in inner.co_positions() if end]
    return range(code.co_firstlineno, max(ends, default=code.co_firstlineno) + 1)


def pseudo_source(function: Any) -> str:
    """Write the names and strings of a function, and of the user's code that it refers to.

    The result is like source where patterns need it: `wandb.config.lr`, `'seed'`, `.init() as run`.
    """
    pending, seen, lines = [function], {id(function)}, []
    for value in pending:
        found = list(_inner_functions(value))
        if isinstance(value, FunctionType) and origins.is_users(value.__globals__):
            scope = value.__globals__ | closure_of(value)
            codes = list(nested(value.__code__))
            lines += [_line(code, scope) for code in codes]
            names = {name for code in codes for name in code.co_names + code.co_freevars}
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
    function = inspect.unwrap(without_partials(function))
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    codes = [c for c in nested(code) if c is code or name in c.co_freevars] if code else []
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


def _is_local_module(value: Any) -> bool:
    return type(value) is ModuleType and origins.is_local(value.__name__)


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
