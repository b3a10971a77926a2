"""The expressions of `where`, such as `lr < 0.1 or width == 64`. They never reach `eval`."""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from ...errors import InvalidSweep

_LONGEST, _DEEPEST = 1000, 40
_Term = Callable[[Mapping[str, Any]], Any]
_WORDS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"abs": abs, "len": len, "min": min, "max": max}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # in floats, so that 9**9**9 overflows at once
}
_SIGNS: dict[type, Callable[[Any], Any]] = {
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


class Expression:
    """A parsed `where`. Call it with a value for each of its `names`."""

    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        if len(text) > _LONGEST:
            raise InvalidSweep(f"where may have {_LONGEST} characters at most.", "where")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text.replace("\n", " ").strip(), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InvalidSweep(
                f"where cannot be read: {text}. Write it as in Python, with text in quotes: "
                "lr < 0.1 and optimizer == 'adam'.",
                "where",
            ) from None
        if isinstance(tree.body, ast.Tuple | ast.List | ast.Set):  # which would always be true
            raise InvalidSweep("Join the conditions of where with `and` or `or`.", "where")
        self._term = self._compile(tree.body, 0)

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return self._term(values)

    def _compile(self, node: ast.expr, depth: int) -> _Term:
        if depth > _DEEPEST:
            raise InvalidSweep(f"where may nest {_DEEPEST} deep at most.", "where")

        def terms(*nodes: ast.expr) -> list[_Term]:
            return [self._compile(each, depth + 1) for each in nodes]

        match node:
            case ast.Constant(value=bool() | int() | float() | str() | None as constant):
                return lambda _: constant
            case ast.Name(id=word) if word in _WORDS:
                return lambda _: _WORDS[word]
            case ast.Name() | ast.Attribute() if name := _dotted(node):
                self.names += [name] * (name not in self.names)
                return lambda values: values[name]
            case ast.List(elts=items) | ast.Set(elts=items):
                parts = terms(*items)
                return lambda values: [part(values) for part in parts]
            case ast.Tuple(elts=items):
                parts = terms(*items)
                return lambda values: tuple(part(values) for part in parts)
            case ast.Subscript(value=whole, slice=index):
                left, right = terms(whole, index)
                return lambda values: left(values)[right(values)]
            case ast.BoolOp(op=joint, values=items):
                parts, join = terms(*items), all if isinstance(joint, ast.And) else any
                return lambda values: join(part(values) for part in parts)
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _SIGNS:
                (only,) = terms(operand)
                return lambda values: _SIGNS[type(sign)](only(values))
            case ast.BinOp(left=first, op=step, right=second) if type(step) in _ARITHMETIC:
                (left, right), apply = terms(first, second), _ARITHMETIC[type(step)]
                return lambda values: apply(_number(left(values)), _number(right(values)))
            case ast.Compare(left=first, ops=tests, comparators=items):
                parts, chain = terms(first, *items), [_COMPARISONS[type(test)] for test in tests]
                return lambda values: all(
                    test(parts[place](values), parts[place + 1](values))
                    for place, test in enumerate(chain)
                )
            case ast.Call(func=ast.Name(id=called), args=items, keywords=[]) if (
                called in _FUNCTIONS
            ):
                parts = terms(*items)
                return lambda values: _FUNCTIONS[called](*(part(values) for part in parts))
        raise InvalidSweep(
            f"where cannot use {ast.unparse(node)}. It has parameters, numbers, quoted text, "
            f"comparisons, arithmetic, in, and, or, not, {', '.join(_FUNCTIONS)}. "
            "For more, pass a function from Python.",
            "where",
        )


def _dotted(node: ast.expr) -> str | None:
    """Read `model.depth` as the name of one parameter. No attribute of a value is ever read."""
    if isinstance(node, ast.Attribute):
        start = _dotted(node.value)
        return start and f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _number(value: Any) -> Any:
    if not isinstance(value, int | float):  # 'a' * 10000000000 would take all memory
        raise TypeError(f"arithmetic needs numbers, not {value!r}")
    return value
