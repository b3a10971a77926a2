"""Warns of data that the code reads from this machine's disk, and that is not shipped."""

import ast
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePath

from ...spec.code import has_place
from ..functions.object_graph import Variable
from ..includes import Selection
from ..syntax import last_name, names_in
from .units import Unit

_BUILDS = {"Path", "PurePath", "join", "joinpath", "str", "expanduser", "abspath", "format"}
_WRITES = re.compile(
    r"(save|write|dump|to_|export|mkdir|makedirs|imwrite|print)\w*|\w*(Writer|Logger)"
)
_READS = re.compile(r"(load|read|open|glob|rglob|listdir|scandir|iterdir|walk|from_)\w*|\w+Folder")
_PATH_NAME = re.compile(r"path|dir|root|file|folder", re.IGNORECASE)


def unshipped_paths(
    units: list[Unit],
    captured: Mapping[Variable, list[str | PurePath]],
    shipped: Collection[str],
    selection: Selection,
) -> Iterator[str]:
    found: dict[str, str] = {}  # the text of a path, and who has it
    written: set[str] = set()
    for unit in units:
        # A module may define paths for functions that the trial never calls.
        is_function = not isinstance(unit.node, ast.Module)
        for text, use in mentions(unit):
            if use == "write":
                written.add(text)
            elif use == "read" or (is_function and _looks_like_path(text)):
                found.setdefault(_beside_file(text, unit) or text, unit.name)
    for owner, texts in captured.items():
        for each in texts:
            is_named = each is owner.value and _PATH_NAME.search(owner.name)
            is_path = is_named or isinstance(each, PurePath) or _looks_like_path(str(each))
            # A library's data set remembers the folder that it has already read.
            is_plain = each is owner.value or _is_settings(owner.value)
            if is_path and (is_plain or os.path.isfile(each)):
                found[str(each)] = str(owner)
    warned = set()
    for text, holder in found.items():
        problem = None if text in written else _problem(text, shipped, selection)
        if problem and (holder not in warned or not holder.startswith("'")):
            warned.add(holder)  # a list of files needs one warning
            yield f"{holder} names the path '{text}', {problem}"


def _beside_file(text: str, unit: Unit) -> str | None:
    """Return the path from the working folder, if the code looks for it beside its own file."""
    if text and any(getattr(node, "id", None) == "__file__" for node in unit.nodes):
        path = Path(str(unit.variables.get("__file__"))).absolute().parent / text
        if os.path.exists(path) and Path.cwd() in path.parents:
            return os.path.relpath(path)
    return None


def _problem(text: str, shipped: Collection[str], selection: Selection) -> str | None:
    if not text.strip("./~") or "\0" in text or "\n" in text:
        return None
    cwd, path = selection.cwd, Path(os.path.expanduser(re.sub(r"[^/]*[*{].*", "", text) or text))
    if not path.is_absolute():
        name = os.path.normpath(path)
        is_shipped = name in shipped or any(each.startswith(f"{name}/") for each in shipped)
        if is_shipped or not _has_data(cwd / path) or selection.excludes(name):
            return None
        if not has_place(name):
            return (
                "which is outside the folder that trials get a copy of. "
                "Link it into the working folder, open it through the link, and include= that."
            )
        return f"which is not shipped to the trial's own folder. Pass include=[{name!r}]."
    home = Path(os.path.expanduser("~"))
    if not any(path.is_relative_to(each) and len(each.parts) > 1 for each in (home, cwd)):
        return None
    way = f"include=[{str(path.relative_to(cwd))!r}]" if cwd in path.parents else "it to include="
    return (
        "which only workers that share this disk can see. "
        f"If yours do not, make it relative to the working folder and pass {way}."
    )


def _has_data(path: Path) -> bool:
    try:
        return path.is_file() or any(path.iterdir())
    except OSError:
        return False


def _looks_like_path(text: str) -> bool:
    return "/" in text or bool(re.search(r"\w\.\w{1,8}$", text))


def _is_settings(value: object) -> bool:
    module = type(value).__module__
    return module in ("builtins", "__main__", "argparse", "types") or isinstance(value, dict)


def mentions(unit: Unit) -> Iterator[tuple[str, str | None]]:
    """Yield each string or path that the code names, with "read" or "write" where that is clear."""
    parents = {child: node for node in unit.nodes for child in ast.iter_child_nodes(node)}
    for node in unit.nodes:
        if not isinstance(node, ast.Constant | ast.Name | ast.Attribute | ast.Subscript):
            continue
        text, parent = unit.constant(node), parents[node]
        if isinstance(getattr(node, "ctx", None), ast.Store):
            continue
        if not isinstance(text, str | PurePath) or isinstance(parent, ast.Expr):
            continue
        if isinstance(parent, ast.JoinedStr):
            if parent.values[0] is not node:
                continue
            text = os.path.dirname(text)
        is_key = isinstance(parent, ast.Subscript) and parent.slice is node
        if not is_key and getattr(node, "id", "") != "__file__":
            uses = set(_uses(node, parents, unit))
            yield str(text), next((each for each in ("write", "read") if each in uses), None)


def _uses(
    node: ast.AST, parents: Mapping[ast.AST, ast.AST], unit: Unit, depth: int = 0
) -> Iterator[str]:
    parent = parents.get(node)
    if isinstance(parent, ast.keyword):
        if _PATH_NAME.search(parent.arg or ""):
            yield "write" if re.search("out|log|save|checkpoint", parent.arg or "") else "read"
        node, parent = parent, parents[parent]
    if isinstance(parent, ast.Attribute) and isinstance(parents[parent], ast.Call):
        parent = parents[parent]  # a method of the path
    if isinstance(parent, ast.Call):
        called = last_name(parent.func)
        arguments = (*parent.args, *(keyword.value for keyword in parent.keywords))
        modes = [getattr(each, "value", None) for each in arguments]
        if called in _BUILDS:
            yield from _uses(parent, parents, unit, depth)
        elif _WRITES.fullmatch(called) or (
            called == "open" and any(re.fullmatch(r"[wax][bt+]*", str(m)) for m in modes)
        ):
            yield "write"
        elif _READS.fullmatch(called) and (
            node in parent.args[:1] or node not in (*parent.args, *parent.keywords)
        ):
            yield "read"
    elif isinstance(parent, ast.BinOp | ast.JoinedStr | ast.FormattedValue):
        yield from _uses(parent, parents, unit, depth)
    elif isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name) and depth < 2:
        for each in unit.nodes:
            if names_in([each], ast.Load) == [parent.targets[0].id]:
                yield from _uses(each, parents, unit, depth + 1)
