"""Remembers which variable held each function that this process froze, for retrying by click."""

import sys
from typing import Any

# By the digest of the frozen code. None means that no top-level variable held the function.
variables: dict[str, str | None] = {}


def remember(digest: str, code: Any) -> None:
    if callable(code):
        main = list(vars(sys.modules["__main__"]).items())
        names = [name for name, value in main if value is code and not name.startswith("_")]
        own = getattr(code, "__name__", None)
        variables[digest] = own if own in names else next(iter(names), None)
