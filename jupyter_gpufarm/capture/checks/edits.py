"""Warns of local modules whose file has changed since this process imported them."""

import ast
import sys
import warnings
from collections.abc import Collection, Iterator
from types import FunctionType, ModuleType

import psutil

from ...remote.refitting import plain_function
from ..functions.bytecode import behaviour, nested
from ..modules import Modules
from ..syntax import names_in, try_parse


def edited_modules(modules: Modules, overridden: Collection[tuple[str, str]]) -> Iterator[str]:
    started = psutil.Process().create_time() - 2  # it is known only roughly
    for name, tree in modules.trees.items():
        module, file = sys.modules.get(name), modules.local[name].file
        if not (module and file) or file.stat().st_mtime < started:
            continue
        if not tree.body and isinstance(try_parse(file.read_bytes()), Exception):
            yield f"{file.name} has a syntax error now, so trials that import it fail."
        elif _code_differs(module, tree) or _constants_differ(module, tree, overridden):
            yield (
                f"{file.name} differs from what this process imported as {name}. Trials run the "
                "file as it is now, but values that were taken from it earlier keep their old "
                "state. Restart the kernel, or reload the module, to make them agree."
            )


def _code_differs(module: ModuleType, tree: ast.Module) -> bool:
    if getattr(module.__spec__, "loader", None).__class__.__name__ != "SourceFileLoader":
        return False  # an import hook may have rewritten it
    with warnings.catch_warnings(action="ignore"):
        compiled = compile(tree, "", "exec", dont_inherit=True)
    written = {behaviour(code) for code in nested(compiled)}
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    if defined - set(names_in(ast.walk(tree), ast.Del)) - vars(module).keys():
        return True
    for name in defined & vars(module).keys():  # a reload leaves removed functions behind
        value = vars(module)[name]
        for member in vars(value).values() if isinstance(value, type) else [value]:
            is_function = isinstance(member, FunctionType | staticmethod | classmethod)
            code = getattr(plain_function(member), "__code__", None) if is_function else None
            if code and code.co_filename == module.__file__ and behaviour(code) not in written:
                return True
    return False


def _constants_differ(
    module: ModuleType, tree: ast.Module, overridden: Collection[tuple[str, str]]
) -> bool:
    stores = names_in(ast.walk(tree), ast.Store | ast.Del)
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant(value)) | ast.AnnAssign(
                ast.Name(name), _, ast.Constant(value)
            ):
                if stores.count(name) == 1 and (module.__name__, name) not in overridden:
                    now = vars(module).get(name, ...)
                    if type(now) is not type(value) or now != value:
                        return True
    return False
