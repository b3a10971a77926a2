"""Sweeps the settings that a script makes by a call, such as `cfg = Config()`, as `cfg.lr`."""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...remote.programs.passing.seed_names import is_about_data, is_seed
from ...spec.code import Parameter
from ...spec.grid.grammar import spell
from ..functions.function_settings import declares_fields
from ..functions.signature import optional
from ..syntax import UNKNOWN, last_name, literal
from .assignments import Assignments, edit_of

SETTINGS_NAME = re.compile(r"(?i)conf|cfg|setting|args|argument|param|option|^opts?$|^hps?$")
_LISTS_ITS_KEYS = re.compile(r"(.*\.)?(dict|\w*Namespace|\w*Dict|edict|Munch)")
_BASES = re.compile(r"(.*\.)?(BaseModel|BaseSettings|NamedTuple)")
_DECORATORS = re.compile(r"(.*\.)?(dataclass|define|frozen)\b.*")


class SettingsCalls:
    """Finds the calls that a trial must wrap. `trees` define the classes that may be called."""

    def __init__(
        self, assignments: Assignments, trees: Iterable[ast.Module], names: Sequence[str]
    ) -> None:
        nodes = [node for tree in trees for node in tree.body]
        self._classes = {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}
        self._calls = {
            name: (site.cell, site.node)
            for name, site in assignments.first.items()
            if isinstance(site.node, ast.Call)
            and "." not in name
            and name not in assignments.chosen
        }
        for cell, name, call in _inner_calls(assignments.trees):
            if name not in assignments.first and self._is_settings(call.func):
                self._calls.setdefault(name, (cell, call))
        self._edited_seeds = {site.name.rpartition(".")[0] for site in assignments.seeds}
        self.chosen = [name for name in names if self._accepts(name)]
        self.seeded = [name for name in self._calls if self._has_seed(name)]

    def parameters(self) -> list[Parameter]:
        """Return the swept fields, and the other fields of settings classes, for a form."""
        found: dict[str, Any] = dict.fromkeys(self.chosen, UNKNOWN)
        for name, (_, call) in self._calls.items():
            if self._is_settings(call.func):
                given = {keyword.arg: keyword.value for keyword in call.keywords}
                for key, node in (self._fields(call.func) or {}).items():
                    if not is_seed(key):
                        found[f"{name}.{key}"] = literal(given.get(key, node), UNKNOWN)
        parameters = [optional(k, None if v is UNKNOWN else spell(v)) for k, v in found.items()]
        return parameters + [optional("seed")] * bool(self.seeded)

    def edits(self) -> list[dict[str, Any]]:
        """Return the calls that `remote.programs.passing.editing` wraps."""
        edits = []
        for name, (cell, call) in self._calls.items():
            fields = [each.partition(".")[2] for each in self.chosen if each.startswith(f"{name}.")]
            if fields or name in self.seeded:
                seeded = not is_about_data(name) and not _computes_seed(call)
                edits.append({**edit_of(name, cell, call.func), "fields": fields, "seeded": seeded})
        return edits

    def _accepts(self, name: str) -> bool:
        top, _, inside = name.partition(".")
        if top not in self._calls or not inside:
            return False
        call = self._calls[top][1]
        if (fields := self._fields(call.func)) is not None:
            return inside.partition(".")[0] in fields
        called = ast.unparse(call.func)
        if _LISTS_ITS_KEYS.fullmatch(called) and all(each.arg for each in call.keywords):
            return bool(call.args) or inside.partition(".")[0] in {k.arg for k in call.keywords}
        # The fields are unknown here, so the trial checks them.
        return bool(SETTINGS_NAME.search(top) or SETTINGS_NAME.search(called))

    def _has_seed(self, name: str) -> bool:
        """Say whether the call needs wrapping for a seed alone, which no other edit would set."""
        call = self._calls[name][1]
        if not self._is_settings(call.func) or is_about_data(f"{name} {ast.unparse(call.func)}"):
            return False
        is_given = call.args or any(is_seed(each.arg or "seed") for each in call.keywords)
        if (name if is_given else last_name(call.func)) in self._edited_seeds:
            return False
        return any(map(is_seed, self._fields(call.func) or ())) and not _computes_seed(call)

    def _is_settings(self, called: ast.expr) -> bool:
        node = self._classes.get(last_name(called))
        if node is None:
            return False
        return any(_DECORATORS.fullmatch(ast.unparse(each)) for each in node.decorator_list) or any(
            _BASES.fullmatch(ast.unparse(base))
            or (last_name(base) != node.name and self._is_settings(base))
            for base in node.bases
        )

    def _fields(self, called: ast.expr) -> Mapping[str, ast.expr | None] | None:
        """Return the fields of a local class with their defaults, or None if they are unknown."""
        if (node := self._classes.get(last_name(called))) is None:
            return None
        fields: dict[str, ast.expr | None] = {}
        for base in node.bases:
            inherited = None if last_name(base) == node.name else self._fields(base)
            if inherited is None and not _BASES.fullmatch(ast.unparse(base)):
                return None
            fields |= inherited or {}
        for inner in ast.walk(node):
            match inner:
                case ast.AnnAssign(ast.Name(key), _, value) if inner in node.body:
                    fields[key] = value
                case ast.Assign([ast.Name(key)], value) if inner in node.body:
                    fields[key] = value
                case ast.Attribute(ast.Name("self"), key, ast.Store()):
                    fields.setdefault(key, None)
        return fields


def _inner_calls(trees: Sequence[ast.Module]) -> Iterator[tuple[int, str, ast.Call]]:
    """Yield each `name = call()`, such as one in `main`, of a name that is assigned only once."""
    found = [
        (cell, node.targets[0].id, node.value)
        for cell, tree in enumerate(trees)
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    ]
    uses = Counter(name for _, name, _ in found)
    for cell, name, value in found:
        if uses[name] == 1 and isinstance(value, ast.Call):
            yield cell, name, value


def outline(kind: type) -> ast.Module:
    """Write a settings class of the notebook as source, with the names of its fields alone."""
    is_settings = declares_fields(kind) and kind.__name__.isidentifier()
    names = list(inspect.signature(kind).parameters) if is_settings else []
    fields = "".join(f"\n {name}: object" for name in names)
    return ast.parse(f"@dataclass\nclass {kind.__name__}:{fields}" if names else "")


def _computes_seed(call: ast.Call) -> bool:
    given = [each.value for each in call.keywords if each.arg and is_seed(each.arg)]
    return any(literal(node) is UNKNOWN for node in given)
