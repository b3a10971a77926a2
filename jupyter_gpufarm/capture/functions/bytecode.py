"""Reads from bytecode which names and modules a function uses, so that no source is needed."""

from __future__ import annotations

import dis
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any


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
