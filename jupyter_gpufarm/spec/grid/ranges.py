"""The `range`, `linspace` and `logspace` of the value grammar."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from ...errors import InvalidSweep

MAX_TRIALS = 100_000


def _numbers(usage: str, arguments: list[Any], counts: range) -> None:
    finite = all(type(item) in (int, float) and math.isfinite(item) for item in arguments)
    if len(arguments) not in counts or not finite:
        raise InvalidSweep(f"Write {usage}, with numbers.")


def many(count: int) -> str:
    return f"{count:,}" if count < 10**15 else "over 10^15"


def check_length(count: int) -> None:
    if count > MAX_TRIALS:
        raise InvalidSweep(
            f"That makes {many(count)} values, and a sweep may have {MAX_TRIALS:,} trials. "
            "Take fewer."
        )


def collect_axes(axes: Iterable[tuple[Any, list[Any]]]) -> dict[Any, list[Any]]:
    """Collect axes as they are read, and refuse early: a short text can hold many long ranges."""
    found, beyond_first = {}, 0
    for name, values in axes:
        found[name] = values
        beyond_first += len(values) - 1
        check_length(beyond_first)
    return found


def _bounded(count: int) -> range:
    check_length(count)
    return range(count)


def _range(arguments: list[Any]) -> list[Any]:
    _numbers("range(stop), range(start,stop) or range(start,stop,step)", arguments, range(1, 4))
    kind = int if all(type(item) is int for item in arguments) else float
    given = [0, *arguments] if len(arguments) == 1 else arguments
    # In decimal, so that range(0,1,0.1) holds 0.3 and not 0.30000000000000004.
    start, stop, step = (Decimal(repr(item)) for item in [*given, 1][:3])
    if not step:
        raise InvalidSweep("The step of a range cannot be 0.")
    count = math.ceil((stop - start) / step)
    if count < 1:
        raise InvalidSweep(f"The range from {start} to {stop} in steps of {step} has no values.")
    return [kind(start + index * step) for index in _bounded(count)]


def _evenly(usage: str, arguments: list[Any]) -> list[float]:
    _numbers(usage, arguments, range(3, 4))
    start, stop, count = arguments
    if type(count) is not int or count < 1:
        raise InvalidSweep(f"In {usage}, the count is a whole number from 1.")
    first, last = Decimal(repr(start)), Decimal(repr(stop))
    return [float(first + (last - first) * at / max(count - 1, 1)) for at in _bounded(count)]


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")


def _linspace(arguments: list[Any]) -> list[Any]:
    return [_tidy(value) for value in _evenly("linspace(first,last,count)", arguments)]


def _logspace(arguments: list[Any]) -> list[Any]:
    exponents = _evenly("logspace(first exponent,last exponent,count)", arguments)
    if any(0 < end <= 0.1 or abs(end) > 30 for end in arguments[:2]):
        raise InvalidSweep(
            "logspace takes powers of ten, as in NumPy: logspace(-4,-2,3) is 1e-4,1e-3,1e-2."
        )
    return [_tidy(10**exponent) for exponent in exponents]


RANGES: dict[str, Callable[[list[Any]], list[Any]]] = {
    "range": _range,
    "linspace": _linspace,
    "logspace": _logspace,
}
