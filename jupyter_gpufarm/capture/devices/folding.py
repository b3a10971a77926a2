"""Turns terms into formulas, and computes at launch what does not depend on the hardware."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...remote.formulas import Formula, evaluate
from .abstract_values import Term, Thing, Value, as_term, call

NOTHING = object()
_DEVICE = re.compile(r"(cpu|cuda|mps|xpu|meta)(:\d+)?|gpu|/(device:)?(cpu|gpu):\d+", re.IGNORECASE)


class Stale(Exception):
    """The term needs a value that is gone."""


def fold(term: Term) -> Formula:
    if term.op == "live":
        return _read(*term.parts)
    if term.op == "part":
        return _read_part(*term.parts)
    if term.op == "module" and not term.varies and term.dotted not in sys.modules:
        raise Stale(term.dotted)  # importing it here would run code that the user has not run
    if term.op == "if" and not term.parts[0].varies:
        taken = try_here(fold(call(bool, term.parts[0])))
        if taken is NOTHING:
            raise Stale
        return fold(term.parts[1] if taken else term.parts[2])
    formula = [term.op, *(fold(each) if isinstance(each, Term) else each for each in term.parts)]
    if term.varies or term.dotted or not term.is_live:
        return formula
    # `args.no_cuda` ships one flag, not all of `args`.
    result = try_here(formula)
    return formula if result is NOTHING else ["value", result]


def depends(term: Term) -> bool:
    """Say whether a term still depends on the hardware once its other `if`s are decided."""
    if term.op == "if" and not term.parts[0].varies:
        taken = peek(call(bool, term.parts[0]))
        if taken is not NOTHING:
            return depends(term.parts[1] if taken else term.parts[2])
    varying = [each for each in term.parts if isinstance(each, Term) and each.varies]
    return any(map(depends, varying)) if varying else term.varies


def try_here(formula: Formula) -> Any:
    """Evaluate a formula in this process. Return NOTHING if that fails."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the user saw them the first time
            return evaluate(formula)
    except Exception:
        return NOTHING


def peek(value: Value) -> Any:
    term = as_term(value)
    try:
        return try_here(fold(term)) if term else NOTHING
    except Stale:
        return NOTHING


def leaves(formula: Formula, op: str) -> list[Any]:
    """List what a formula holds in its "value" nodes, or the names in its "module" nodes."""
    if formula[0] in ("module", "value"):
        return [formula[1]] if formula[0] == op else []
    return [leaf for part in formula[1:] for leaf in leaves(part, op)]


def is_device(candidate: Any) -> bool:
    if type(candidate) is str:
        return bool(_DEVICE.fullmatch(candidate))
    return (type(candidate).__module__, type(candidate).__name__) == ("torch", "device")


def _read(scope: Any, name: str, thing: Any) -> Formula:
    if scope.names.get(name, thing) is thing and name in scope.live:
        if not isinstance(scope.live[name], Iterator):  # looking at one would use it up
            return ["value", scope.live[name]]
    elif thing.backup:
        return fold(thing.backup)
    raise Stale(name)


def _read_part(read: Term, holder: Thing, step: Any, then: tuple[Value | None, Thing]) -> Formula:
    before, part = then
    now = holder.fields.get(step)
    is_only_opened = before is None and isinstance(now, Thing) and now.is_opened
    if now is before or now is part or is_only_opened:
        with suppress(Stale):
            return fold(read)
    if part.backup:
        return fold(part.backup)
    raise Stale(step)
