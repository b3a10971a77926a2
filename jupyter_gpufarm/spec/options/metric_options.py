"""The option `metrics`: names of variables, patterns to match on the output, or both."""

import re
from collections.abc import Mapping
from typing import Any

from ...errors import InvalidSweep

_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}


def read_metrics(given: list[Any]) -> list[str] | dict[str, str | None]:
    """A list if all are variables. Else each name with its pattern, or with None for a variable.

    An item of `given` is the name of a variable, the text `name=pattern`, or {name: pattern}.
    """
    found: dict[str, str | None] = {}
    for name, pattern in (pair for item in given for pair in _pairs(item)):
        if not isinstance(name, str) or not name:
            raise ValueError("give a list of variable names, {name: pattern}, or a list of both")
        text = None if pattern is None else _pattern(name, pattern)
        if found.setdefault(name, text) != text:
            raise ValueError(f"'{name}' is given twice, and a metric has one source; keep one")
    return list(found) if all(text is None for text in found.values()) else found


def _pairs(item: Any) -> list[tuple[Any, Any]]:
    if isinstance(item, Mapping):
        return list(item.items())
    if isinstance(item, str) and "=" in item:
        name, _, pattern = item.partition("=")
        return [(name.strip(), pattern)]
    return [(item, None)]


def _pattern(name: str, given: Any) -> str:
    if isinstance(given, re.Pattern):  # it travels as text, so its flags must be written in it
        flags = "".join(letter for letter, flag in _FLAGS.items() if given.flags & flag)
        given = f"(?{flags}){given.pattern}" if flags else given.pattern
    if not isinstance(given, str):
        raise ValueError(f"'{name}' needs a regular expression, as text")
    try:
        re.compile(given)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"'{name}' needs a regular expression ({error})") from None
    return given


def check_pattern(name: str, pattern: str) -> None:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InvalidSweep(
            f"The pattern for '{name}' is not a regular expression: {error}.", "metrics"
        ) from None
    groups = compiled.groups - ("step" in compiled.groupindex)
    if groups != 1 and "value" not in compiled.groupindex:
        raise InvalidSweep(
            f"The pattern for '{name}' needs one group around the value, and has {groups}. Write "
            f"it as in {example_pattern(name)}, or name the group: (?P<value>...).",
            "metrics",
        )


def example_pattern(name: str) -> str:
    pattern = rf"\b{re.escape(name)}: (\S+)"  # \b, or `accuracy` would also match `val_accuracy`
    return f"""metrics={{"{name}": r"{pattern}"}} or --metrics '{name}={pattern}'"""
