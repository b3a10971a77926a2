"""Runs a `%%gpufarm` cell among the variables that were captured for it."""

import ast
import linecache
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from .. import loading
from ..hooks import seeding
from ..job import Job
from ..trial import figures, scalars
from .passing import editing

_FILE = "<cell>"


def run(job: Job, program: dict[str, Any], values: dict[str, Any], results: dict[str, Any]) -> Any:
    """Return the last line's value, if that can be a result. Put the variables in `results`."""
    stand_in, _ = loading.load(job.payload, job.folder)
    variables = stand_in.__globals__
    variables.setdefault("display", figures.display)  # IPython has it among the builtins
    for name, param in sorted(program["globals"].items()):
        if param in values:
            _assign(variables, name.split("."), values[param])
    source = editing.edited(program["source"], 0, program["edits"], values)
    file, before = program.get("file", _FILE), None
    linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)
    if "outer" in program:  # the cell has --run
        from ..results.cell_variables import Before

        before = Before(variables, program)
    tree, last = ast.parse(source, file), ast.Expression(ast.Constant(None))
    if tree.body and isinstance(ending := tree.body[-1], ast.Expr):
        last.body = ending.value
        tree.body.pop()
    seeding.seed_everything(job.seed)
    try:
        exec(compile(tree, file, "exec", dont_inherit=True), variables)
        value = eval(compile(ast.fix_missing_locations(last), file, "eval"), variables)
    finally:
        results.update(variables)
    if figures.picture_in(value) is not None:
        figures.show(value)
        value = None
    if before is not None:
        return before.changes(value)
    # A cell often ends in a call that was not made for its value, such as `model.fit()`.
    is_result = isinstance(value, Mapping) or hasattr(value, "__array__")
    return value if is_result or scalars.plain(value) is not None else None


def _assign(holder: Any, keys: list[str], value: Any) -> None:
    """Set the value in place, so that whatever else refers to these settings sees it too."""
    from .passing import settings_objects  # not in the template, where it would slow every fork

    key, *inside = keys
    if inside:
        inner = holder[key] if isinstance(holder, Mapping) else getattr(holder, key)
        if not isinstance(inner, tuple | MappingProxyType):
            _assign(inner, inside, value)
            return
        value = settings_objects.changed(inner, {".".join(inside): value}, key)
    settings_objects.set_field(holder, key, value)
