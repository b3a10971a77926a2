"""Evaluates, on the worker, the expressions about hardware that `capture.devices` wrote down.

A formula is a list: an operation, then its operands. Stored pickles name this module.
"""

import importlib
from contextlib import suppress
from typing import Any

Formula = list[Any]


class Unset(Exception):
    """On this hardware, the code gives the variable no value."""


def evaluate(formula: Formula) -> Any:
    match formula:
        case ["value", value]:
            return value
        case ["module", name]:
            return importlib.import_module(name)
        case ["if", test, then, otherwise]:
            return evaluate(then if evaluate(test) else otherwise)
        case ["call", function, keywords, *arguments]:
            return evaluate(function)(*map(evaluate, arguments), **evaluate(keywords))
        case ["list", *items]:
            return [evaluate(item) for item in items]
        case ["dict", *items]:
            result = {}
            for key, value in zip(items[::2], items[1::2], strict=True):
                with suppress(Unset):
                    result[evaluate(key)] = evaluate(value)
            return result
        case ["works", *steps]:
            try:
                for step in steps:
                    evaluate(step)
            except Exception:
                return False
            return True
        case ["unset"]:
            raise Unset
    raise ValueError(f"Unknown formula: {formula[0]!r}")
