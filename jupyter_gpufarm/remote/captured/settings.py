"""Repeats in a trial the library settings that the notebook had made."""

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..hooks import importing

# The dotted name of a function, with its arguments and keywords. With None for the keywords, it
# is the name of an attribute, with its one value.
Change = tuple[str, tuple[Any, ...], dict[str, Any] | None]


def apply(changes: Mapping[str, Sequence[Change]]) -> None:
    """Make each library's changes now, or as soon as the code imports it."""

    def after_import(library: str, execute: Callable[[], None]) -> None:
        execute()
        _make(library, changes[library])

    for library in changes.keys() & sys.modules.keys():
        _make(library, changes[library])
    if later := changes.keys() - sys.modules.keys():
        importing.intercept(later, after_import)


def _make(library: str, changes: Sequence[Change]) -> None:
    module = sys.modules[library]
    for name, arguments, keywords in changes:
        *parents, last = name.split(".")
        holder = functools.reduce(getattr, parents, module)
        if library == "torch" and name == "set_default_dtype":  # its name travels, not the dtype
            arguments = (getattr(module, arguments[0]),)
        if keywords is None:
            setattr(holder, last, *arguments)
        else:
            getattr(holder, last)(*arguments, **keywords)
