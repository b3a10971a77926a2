"""Treats top-level assignments as parameters: finds each value, so that a trial can replace it."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InvalidSweep
from ...remote.programs.passing.seed_names import is_seed
from ...spec.code import Parameter
from ...spec.grid.grammar import spell
from ..syntax import UNKNOWN, last_name, literal, top_level

_TYPES = {int: "int", float: "float", bool: "bool", str: "str"}
_SETTINGS = re.compile(r"dict|\w*(Namespace|Dict|Config|Arguments|Args)|edict|Munch")


@dataclass(frozen=True)
class Site:
    """One assignment of a value to a name."""

    name: str  # dotted for an item of a dict, or an attribute
    cell: int
    node: ast.expr | None  # the value; None if the name shares it with others

    @property
    def value(self) -> Any:
        return literal(self.node, UNKNOWN)


class Assignments:
    """Finds the assignment that each swept name and the seed replace, for the readers.

    `trees` are the cells, or the one script; the cells in `preferred` are searched first. A
    computed value, as in `lr = config["lr"]`, is left alone if `is_elsewhere` says that the name
    has another way in.
    """

    def __init__(
        self,
        trees: Sequence[ast.Module],
        names: Sequence[str],
        is_elsewhere: Callable[[str], bool],
        preferred: Collection[int] = (),
    ) -> None:
        self.trees = trees
        self._all = [
            Site(name, cell, node)
            for cell, tree in enumerate(trees)
            for name, node in _sites(list(top_level(tree.body)))
        ]
        self.first: dict[str, Site] = {}
        for site in sorted(self._all, key=lambda each: each.cell not in preferred):
            self.first.setdefault(site.name, site)
        self._preferred = preferred
        self.chosen = {
            name: self.first[name]
            for name in names
            if name in self.first and name != "seed"
            if self.first[name].value is not UNKNOWN or not is_elsewhere(name)
        }
        swept = tuple(f"{name}." for name in self.chosen)
        seeds = [site for site in self._all if is_seed(site.name) and type(site.value) is int]
        self.seeds = [site for site in seeds if not f"{site.name}.".startswith(swept)]

    def parameters(self) -> list[Parameter]:
        """Return the swept names, and the other literals that a form should offer."""
        return [
            Parameter(
                name=site.name,
                required=False,
                default=None if site.value is UNKNOWN else spell(site.value),
                type=_TYPES.get(type(site.value)),
            )
            for site in self.first.values()
            if site.name in self.chosen or self._is_offered(site)
        ]

    def _is_offered(self, site: Site) -> bool:
        is_plain = site.value not in (UNKNOWN, []) and not isinstance(site.value, dict)
        is_wanted = site.cell in self._preferred or not self._preferred
        return is_plain and is_wanted and not (site.name.startswith("_") or is_seed(site.name))

    def edits(self) -> list[dict[str, Any]]:
        """Return the spans that `remote.programs.passing.editing` replaces."""
        edits = []
        for name, site in [*self.chosen.items(), *(("seed", each) for each in self.seeds)]:
            whole = next((each for each in self.chosen if name.startswith(f"{each}.")), None)
            if whole or site.node is None:
                problem = (
                    f"'{name}' is a part of '{whole}', and both are swept. Keep one."
                    if whole
                    else f"'{name}' is assigned together with other names. Give it its own line."
                )
                raise InvalidSweep(problem, f"grid.{name}")
            edits.append(edit_of(name, site.cell, site.node))
        return edits

    def warnings(self, subject: str) -> Iterator[str]:
        for name, site in self.chosen.items():
            word = re.compile(rf"\b{re.escape(name.rpartition('.')[2])}\b")
            for later in self._all[self._all.index(site) + 1 :]:
                is_derived = later.node is None or word.search(ast.unparse(later.node))
                if f"{name}.".startswith(f"{later.name}.") and not is_derived:
                    where = f"cell {later.cell + 1}" if later.cell else "a later line"
                    yield (
                        f"{subject} assigns '{later.name}' again in {where}, and from there on "
                        "the swept value is lost. Remove one of the two assignments."
                    )
                    break


def edit_of(param: str, cell: int, node: ast.expr) -> dict[str, Any]:
    span = [node.lineno, node.col_offset, node.end_lineno, node.end_col_offset]
    return {"param": param, "cell": cell, "span": span}


def _sites(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.expr | None]]:
    for statement in body:
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield from _assigned(target, value, prefix)
            case ast.Assign(targets):
                yield from (site for each in targets for site in _assigned(each, None, prefix))
            case ast.ClassDef(name):
                yield from _sites(statement.body, f"{prefix}{name}.")


def _assigned(
    target: ast.expr, value: ast.expr | None, prefix: str
) -> Iterator[tuple[str, ast.expr | None]]:
    if isinstance(target, ast.Tuple | ast.List):
        parts: list[Any] = getattr(value, "elts", [])
        has_star = any(isinstance(each, ast.Starred) for each in (*target.elts, *parts))
        if has_star or len(parts) != len(target.elts):
            parts = [None] * len(target.elts)
        for each, part in zip(target.elts, parts, strict=True):
            yield from _assigned(each, part, prefix)
    elif name := _dotted(target):
        yield from _with_items(prefix + name, value)


def _with_items(name: str, value: ast.expr | None) -> Iterator[tuple[str, ast.expr | None]]:
    yield name, value
    items: list[tuple[Any, ast.expr]] = []
    if isinstance(value, ast.Dict):
        items = list(zip(map(literal, value.keys), value.values, strict=True))
    elif isinstance(value, ast.Call) and _SETTINGS.fullmatch(last_name(value.func)):
        items = [(keyword.arg, keyword.value) for keyword in value.keywords]
    for key, item in items:
        if isinstance(key, str):
            yield from _with_items(f"{name}.{key}", item)


def _dotted(target: ast.expr) -> str | None:
    match target:
        case ast.Name(name):
            return name
        case ast.Attribute(holder, key) | ast.Subscript(holder, ast.Constant(str(key))):
            start = _dotted(holder)
            return f"{start}.{key}" if start else None
    return None
