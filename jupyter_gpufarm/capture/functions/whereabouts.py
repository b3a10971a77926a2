"""Says which notebook or script a function belongs to, since many of them have a `train`."""

import ast
import functools
import hashlib
import inspect
import os
import sys
from typing import Any

from ...spec.code import Signature
from ...spec.grid.grammar import spell
from ..sources import definition_of
from .signature import name_of, without_partials


def placed(signature: Signature, code: Any) -> Signature:
    """Fill in `defined_in` for a function that this process holds."""
    if not callable(code):
        return signature
    # Jupyter tells a kernel the path that its notebook had when the kernel started.
    path = getattr(sys.modules["__main__"], "__file__", None) or os.getenv("JPY_SESSION_NAME")
    place = os.path.abspath(path) if path else ""
    is_nameless = isinstance(code, functools.partial) or name_of(code) == "lambda"
    if is_nameless or not place or os.path.basename(place).startswith("Untitled"):
        place += f"#{_fingerprint(code)}"
    return signature.model_copy(update={"defined_in": place})


def _fingerprint(code: Any) -> str:
    compiled = getattr(inspect.unwrap(without_partials(code)), "__code__", None)
    tree = compiled and definition_of(compiled)
    fixed = code.keywords if isinstance(code, functools.partial) else {}
    simple = {k: spell(v) if isinstance(v, str | int | float) else None for k, v in fixed.items()}
    text = repr([ast.dump(tree) if tree else getattr(compiled, "co_code", None), simple])
    return hashlib.sha256(text.encode()).hexdigest()[:12]
