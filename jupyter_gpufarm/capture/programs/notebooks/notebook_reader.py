"""A whole notebook, swept through its top-level assignments."""

from __future__ import annotations

import ast
import copy
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ....spec.code import Code, Parameter, Signature
from ...wording import listed
from ..assignments import Assignments
from ..commands.mentions import add_shell_line
from ..configs.config_keys import Configs
from ..configs.references import add_references
from ..imports import may_start_warm, modules_of
from ..kinds import Notebook
from ..known_names import check_known, distinct
from ..metrics_option import Metrics, read_metrics
from ..review import review
from ..settings_calls import Objects
from ..shipped_files import ShippedFiles, place_of
from ..swept import Swept, texts_in
from ..syntax import global_names
from ..wandb_usage import DEFAULTS_FILE, WandbUsage
from .ipynb import Document

_SETS_VARIABLES = re.compile(r"%?(env|set_env|dotenv|run)\b")


class NotebookReader:
    def __init__(
        self, notebook: Notebook, root: Path, names: Sequence[str], config: str | None
    ) -> None:
        self._path = root / Path(notebook.path).expanduser()
        self._document = document = Document(self._path)
        self._modules = modules = modules_of(document.trees, self._path.parent, root)
        self._configs = Configs(root, config)
        self._configs.choose(names, is_seed_passed=False)
        trees = [*document.trees, *modules.trees.values()]
        self._wandb = WandbUsage("\n".join(map(ast.unparse, trees)))
        tagged = document.tagged("parameters")
        computed = Assignments(document.trees, names, tagged).computed()
        rest = [name for name in names if name not in computed or not self._configs.has(name)]
        self._assignments = Assignments(document.trees, rest, tagged)
        rest = [n for n in names if n not in (*self._assignments.chosen, *self._configs.names)]
        self._objects = Objects(
            self._assignments, trees, rest if not self._wandb.reads_config else []
        )

    def signature(self) -> Signature:
        seed = [Parameter(name="seed", required=False)] if self._assignments.seeds else []
        parameters = [*self._assignments.parameters(), *self._objects.parameters(), *seed]
        parameters = distinct([*parameters, *self._configs.parameters()])
        takes_any = self._wandb.reads_config
        return Signature(name=self._path.stem, parameters=parameters, takes_any=takes_any)

    def freeze(self, parcel: ShippedFiles, swept: Swept, metrics: Metrics) -> Code:
        document, name, signature = self._document, self._path.name, self.signature()
        check_known(signature, swept, self._configs)
        place = place_of(self._path, parcel.root)
        modules = self._modules
        parcel.add_included()
        parcel.add_modules(modules)
        for line in document.commands:
            add_shell_line(parcel, line, place.parent)
        for value in (each for key in swept for each in swept[key] if isinstance(each, str)):
            parcel.add_named(value and os.path.join(place.parent, value))
        configs = self._configs.add_to(parcel, swept)
        if self._wandb.reads_config:
            parcel.add_named(os.path.join(place.parent, DEFAULTS_FILE))
        add_references(parcel, texts_in(swept), [self._path.parent, parcel.root])
        parcel.payload["notebook"] = parcel.blobs.add([json.dumps(document.cells).encode()])
        trees = [_from_root(tree, parcel.root, place.parent) for tree in document.trees]
        parcel.warn(review(name, trees, self._assignments, modules, parcel))
        if document.installs:
            parcel.say(
                f"Trials skip {listed(document.installs)}. If workers lack those packages, "
                "pass them to pip=."
            )
        if document.driving:
            cells = listed(str(index + 1) for index in sorted(document.driving))
            parcel.say(f"Trials skip the lines of {name} that launch or use sweeps (cell {cells}).")
        program = {
            "path": place.as_posix(),
            "edits": self._assignments.edits() + self._objects.edits(),
            **configs,
            **read_metrics(metrics, name, global_names(document.trees)),
        }
        warm = may_start_warm(document.trees, modules)
        warm &= not any(map(_SETS_VARIABLES.match, document.commands))
        return parcel.code("notebook", signature, program, self._wandb.program(list(swept)), warm)


def _from_root(tree: ast.Module, root: Path, home: Path) -> ast.Module:
    """With its paths as `include` would name them: a notebook's start from its own folder."""
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree) if home.parts else ():
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
            is_path = text.strip("./") and os.path.exists(root / home / text)
            node.value = os.path.normpath(home / text) if is_path else text
    return tree
