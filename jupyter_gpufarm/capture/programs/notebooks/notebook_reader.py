"""Reads a whole notebook, and freezes it with the files that it needs."""

import ast
import copy
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ....spec.code import Code, Signature
from ...checks.warm_start import program_may_start_warm
from ...functions.signature import optional, signature_of
from ...syntax import global_names
from ...wording import listed
from ..assignments import Assignments
from ..commands.mentions import add_shell_line
from ..configs.config_keys import Configs
from ..configs.references import add_references
from ..imports import modules_of
from ..kinds import Notebook
from ..metrics_option import Metrics, read_metrics
from ..review import review
from ..settings_calls import SettingsCalls
from ..shipped_files import ShippedFiles, place_of
from ..swept import Swept, texts_in
from ..wandb_usage import DEFAULTS_FILE, WandbUsage
from .ipynb import Document, logic_of

_SETS_VARIABLES = re.compile(r"%?(env|set_env|dotenv|run)\b")


class NotebookReader:
    """Gives each swept name to a top-level assignment, a config file or a settings object."""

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
        self._assignments = Assignments(document.trees, names, self._configs.has, tagged)
        rest = [n for n in names if n not in (*self._assignments.chosen, *self._configs.names)]
        rest = [] if self._wandb.reads_config else rest
        self._calls = SettingsCalls(self._assignments, trees, rest)

    def signature(self) -> Signature:
        seed = [optional("seed")] if self._assignments.seeds else []
        parameters = [*self._assignments.parameters(), *self._calls.parameters(), *seed]
        parameters += self._configs.parameters()
        return signature_of(self._path.stem, parameters, takes_any=self._wandb.reads_config)

    def freeze(self, shipped: ShippedFiles, swept: Swept, metrics: Metrics) -> Code:
        document, name, signature = self._document, self._path.name, self.signature()
        self._configs.check_known(signature, swept)
        place = place_of(self._path, shipped.root)
        modules = self._modules
        shipped.add_included()
        shipped.add_modules(modules)
        for line in document.commands:
            add_shell_line(shipped, line, place.parent)
        for value in (each for key in swept for each in swept[key] if isinstance(each, str)):
            shipped.add_named(value and os.path.join(place.parent, value))
        configs = self._configs.add_to(shipped, swept)
        if self._wandb.reads_config:
            shipped.add_named(os.path.join(place.parent, DEFAULTS_FILE))
        add_references(shipped, texts_in(swept), [self._path.parent, shipped.root])
        shipped.payload["notebook"] = shipped.blobs.add([json.dumps(document.cells).encode()])
        trees = [_from_root(tree, shipped.root, place.parent) for tree in document.trees]
        shipped.warn(*review(name, trees, self._assignments, modules, shipped))
        if document.installs:
            shipped.say(
                f"Trials skip {listed(document.installs)}. If workers lack those packages, "
                "pass them to pip=."
            )
        if document.driving:
            cells = listed(str(index + 1) for index in sorted(document.driving))
            shipped.say(
                f"Trials skip the lines of {name} that launch or use sweeps (cell {cells})."
            )
        program = {
            "path": place.as_posix(),
            "edits": self._assignments.edits() + self._calls.edits(),
            **configs,
            **read_metrics(metrics, name, global_names(document.trees)),
        }
        warm = program_may_start_warm(document.trees, modules)
        warm &= not any(map(_SETS_VARIABLES.match, document.commands))
        code = shipped.code("notebook", signature, program, self._wandb.program(list(swept)), warm)
        code.made_from.logic = logic_of(document.cells)
        code.made_from.paths[place.as_posix()] = str(self._path)
        return code


def _from_root(tree: ast.Module, root: Path, home: Path) -> ast.Module:
    """Copy the tree with its paths made relative to `root`, as `include` would name them."""
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree) if home.parts else ():
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
            is_path = text.strip("./") and os.path.exists(root / home / text)
            node.value = os.path.normpath(home / text) if is_path else text
    return tree
