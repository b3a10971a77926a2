"""Our own sweep file: the options of a launch, a grid, and a script, notebook or command."""

import re
import shlex
from pathlib import Path
from typing import Any, Literal

from ..options.form import Form
from ..options.launch_options import OPTIONS
from .file_grid import read_axes, values_of
from .node import Node
from .recipe import Recipe

KINDS: tuple[Literal["script", "notebook", "command"], ...] = ("script", "notebook", "command")
_KEYS = (*KINDS, "args", "grid", *OPTIONS, "description", "$schema")
_SHELL = re.compile(r"[|&;<>`*$\n]")


def read(top: Node, path: Path) -> Recipe:
    keys = top.keys("A sweep file", _KEYS)
    kinds = [kind for kind in KINDS if kind in keys]
    if len(kinds) != 1:
        found = f", not {' and '.join(kinds)}" if kinds else ""
        raise (keys[kinds[1]] if kinds else top).refuse(
            f"A sweep file needs one of `script`, `notebook` and `command`{found}."
        )
    kind, code = kinds[0], keys[kinds[0]]
    words = _words(code, kind) if kind == "command" else [code.text(kind)]
    recipe = Recipe(kind, words + (_words(keys["args"], "args") if "args" in keys else []))
    recipe.places = {name: node.place for name, node in keys.items()} | {"code": code.place}
    if grid := keys.get("grid"):
        is_table = isinstance(grid.value, str) and ":" not in grid.value and "=" not in grid.value
        recipe.grid = grid.value if is_table else read_axes(grid, recipe.places)
    recipe.options = {name: _option(name, node) for name, node in keys.items() if name in OPTIONS}
    storage = recipe.options.get("storage", "/")
    if "://" not in storage and not storage.startswith(("/", "~", "$")):
        recipe.options["storage"] = str(path.parent / storage)
    return recipe


def _words(node: Node, what: str) -> list[str]:
    if isinstance(node.value, list):
        return [_word(item, what) for item in node.value]
    text = node.text(what).strip().replace("\\\n", " ")
    # In double quotes a shell would still fill in variables, unless they are its own script.
    quoted = r'"[^"]*"' if re.match(r"\S*sh ", text) else r'"(?:[^"$]|\$(?![\w{(]))*"'
    if found := _SHELL.search(re.sub(rf"'[^']*'|{quoted}", "", text)):
        raise node.refuse(
            f"No shell reads {what}, so {found[0]!r} would not work. Give a list of arguments; "
            "for a shell, [bash, -c, '...'] with the parameters in $GPUFARM_PARAM_<NAME>."
        )
    try:
        return shlex.split(text)
    except ValueError as error:
        raise node.refuse(f"{what} cannot be cut into arguments: {error}.") from None


def _word(node: Node, what: str) -> str:
    if isinstance(node.value, dict) and len(node.value) == 1:
        ((name, inside),) = node.value.items()
        if inside.typed == "" and not inside.quoted:  # YAML takes a bare {lr} for a mapping
            return f"{{{name}}}"
    return node.text(f"Each item of {what}")


def _metric(node: Node) -> str | dict[str, str | None]:
    """The name of a variable, or names with their patterns. A name with none is a variable."""
    if not isinstance(node.value, dict):
        return node.text("Each item of metrics")
    return {k: None if v.value is None else v.text(f"metrics.{k}") for k, v in node.value.items()}


def _option(name: str, node: Node) -> Any:
    option = OPTIONS[name]
    if option.types == (str,):
        return node.text(name)
    if name == "env" and isinstance(node.value, dict):
        return {key: item.text(f"{name}.{key}") for key, item in node.value.items()}
    if name == "metrics" and node.typed is None:
        return list(map(_metric, node.value if isinstance(node.value, list) else [node]))
    if option.is_list and isinstance(node.value, list):
        return [item.text(f"Each item of {name}") for item in node.value]
    if option.is_list or (name == "seeds" and isinstance(node.value, str)):
        form = Form(options={name: node.text(name)})
        return node.reading(lambda: form.read()[1].get(name), name)
    return values_of(node) if name == "seeds" and isinstance(node.value, list) else node.data()
