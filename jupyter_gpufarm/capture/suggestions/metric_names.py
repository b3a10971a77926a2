"""Finds the names under which code returns, reports, prints or keeps its results."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from ...remote.programs.metrics.printed import qualifier_of
from ..syntax import UNKNOWN, FunctionNode, last_name, literal, top_level

_SCORE = re.compile(
    r"acc(uracy)?|loss|score|err(or)?|reward|precision|recall|auc|auroc|f1|r2|iou|dice|bleu|corr"
    r"|n?r?mse|map?e|nse|kge|p?bias|crps|nll|ppl|perplexity|latency|throughput|skill|objective"
)
_NO_RESULT = re.compile(
    r"epochs?|steps?|iter(ation)?s?|seed|fold|batch|device|lr|rate|path|dir|file|name|model|config"
    r"|args|shape|n|num|fn|func|to|using|history|list|commit"
)
_HELD_OUT = re.compile(r"val|valid|validation|test|eval")
_TAKES_A_DICT = ("report", "log", "log_dict", "log_metrics", "dump", "dumps", "print")
_TAKES_A_NAME = ("log", "log_metric", "add_scalar", "scalar")
_PRINTS = ("print", "info", "write")
_VALUE = "\0"  # stands for a value in a printed line
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-+ 0#]*\d*(?:\.\d+)?[fegsdr]")
_LABEL = re.compile(rf"(?i)(?<![\w@./-])([a-z][\w@/-]*)(\s*[:=]\s*|[ \t]+){_VALUE}")


def metric_names(trees: Sequence[ast.AST], parameters: Collection[str]) -> list[str]:
    """List the likeliest to rank by first. `trees` are as `trees_of` returns them."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    is_function = bool(trees) and not isinstance(trees[0], ast.Module)
    found = [*(_returned(trees[0], trees[1:]) if is_function else ())]
    found += [name for call in calls for name in _reported(call, nodes)]
    found += [name for call in calls for name in _printed(call)]
    found += [name for tree in trees if isinstance(tree, ast.Module) for name in _variables(tree)]
    given = {name.rpartition(".")[2].lower() for name in parameters}
    names = [n for n in dict.fromkeys(found) if n.lower() not in given and _may_be_result(n)]
    return sorted(names, key=lambda name: (not _has(name, _SCORE), not _has(name, _HELD_OUT)))


def _words(name: str) -> list[str]:
    return re.split(r"[\W_]+", name.lower())


def _has(name: str, word: re.Pattern[str]) -> bool:
    return any(map(word.fullmatch, _words(name)))


def _may_be_result(name: str) -> bool:
    return not _NO_RESULT.fullmatch(_words(name)[-1]) and _words(name)[0] not in ("n", "num")


def _returned(function: ast.AST, helpers: Sequence[ast.AST]) -> Iterator[str]:
    nodes = list(ast.walk(function))
    inner = [n for n in nodes[1:] if isinstance(n, FunctionNode)]
    foreign = {node for each in inner for node in ast.walk(each)}
    values = [n.value for n in nodes if isinstance(n, ast.Return) and n.value and n not in foreign]
    for value in [function.body] if isinstance(function, ast.Lambda) else values:
        called = last_name(value.func) if isinstance(value, ast.Call) else None
        if helper := next((h for h in helpers if getattr(h, "name", "") == called), None):
            yield from _returned(helper, [other for other in helpers if other is not helper])
        elif keys := list(_keys(value, nodes)):
            yield from keys
        elif (
            isinstance(value, ast.BinOp | ast.UnaryOp)
            or called in ("float", "item", "mean", "abs", "min", "max")
            or _has(called or last_name(value), _SCORE)
        ):
            yield "value"  # what a lone number is called


def _keys(value: ast.expr, nodes: Sequence[ast.AST]) -> Iterator[str]:
    """Yield the keys of a dict that is written out here, or is built in a variable in `nodes`."""
    match value:
        case ast.Dict(keys):
            yield from (text for key in keys if isinstance(text := literal(key), str))
        case ast.Call(ast.Name("dict")):
            yield from (keyword.arg for keyword in value.keywords if keyword.arg)
        case ast.Name(name):
            for node in nodes:
                match node:
                    case ast.Assign([ast.Name(target)], assigned) if target == name:
                        yield from _keys(assigned, [])
                    case ast.Assign([ast.Subscript(ast.Name(target), ast.Constant(str(key)))]):
                        yield from [key] * (target == name)


def _reported(call: ast.Call, nodes: Sequence[ast.AST]) -> Iterator[str]:
    name, first = last_name(call.func), call.args[0] if call.args else None
    if name == "report":
        yield from (keyword.arg for keyword in call.keywords if keyword.arg)
    if name in _TAKES_A_DICT and first:
        yield from _keys(first, nodes)
    if name in _TAKES_A_NAME and call.args[1:] and isinstance(text := literal(first), str):
        yield text
    for keyword in call.keywords:
        if name == "compile" and keyword.arg == "loss":  # Keras
            yield "loss"
        elif name == "compile" and isinstance(listed := literal(keyword.value), list):
            yield from (each for each in listed if isinstance(each, str))
        elif name == "fit" and keyword.arg in ("validation_data", "validation_split"):
            yield "val_loss"


def _printed(call: ast.Call) -> Iterator[str]:
    if last_name(call.func) not in _PRINTS:
        return
    line = " ".join(map(_as_printed, call.args))
    if last_name(call.func) == "info":  # logging fills in the first argument
        line = _PLACEHOLDER.sub(_VALUE, line)
    for match in _LABEL.finditer(line):
        # Without a colon, the word before a number is mostly prose, as in "Loaded 120 rows".
        if match[2].strip() or _has(match[1], _SCORE):
            yield "_".join(filter(None, [qualifier_of(line, match.start()), match[1].lower()]))


def _as_printed(node: ast.expr) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_as_printed, parts))
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(
            ast.Attribute(ast.Constant(str(text)), "format")
        ):
            return _PLACEHOLDER.sub(_VALUE, text)
        case ast.BinOp(left, ast.Add(), right):
            return _as_printed(left) + _as_printed(right)
    return _VALUE


def _variables(tree: ast.Module) -> Iterator[str]:
    for node in top_level(tree.body):
        if isinstance(node, ast.Assign | ast.AnnAssign) and literal(node.value) is UNKNOWN:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for target in targets:
                for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                    if isinstance(each, ast.Name) and _has(each.id, _SCORE):
                        yield each.id
