"""Gathers what a function needs: captured objects, local modules and fixes for the hardware."""

from __future__ import annotations

import builtins
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

from .. import origins
from ..checks.captures import Captures
from ..data.credentials import Secrets
from ..devices.fitting import Fitting
from ..devices.folding import leaves
from ..includes import Selection
from ..modules import IMPORTERS, Modules, absolute, imports_in
from ..sources import definition_of, shell_of
from .arrays import Arrays
from .bytecode import uses_of
from .object_graph import ObjectGraph, Variable
from .reducing import Reducer
from .signature import name_of, without_partials


class Contents:
    """Everything that `snapshot` pickles. Gathering repeats until a pass finds nothing new."""

    def __init__(
        self,
        function: Callable[..., Any],
        objects: Mapping[str, Any],
        arrays: Arrays,
        selection: Selection,
        secrets: Secrets,
    ) -> None:
        self._function = function
        self._objects = dict(sorted(objects.items()))
        self._main = _main_namespace(function)
        self.reducer = Reducer(arrays, selection, secrets, self._main)
        self.captures = Captures(self.reducer)
        self.graph = ObjectGraph(self.reducer, self.captures.observe)
        self.modules = Modules(selection.cwd)
        self.fitting = Fitting(function, self._main, self.reducer)
        self.overrides: list[tuple[Any, str, Any]] = []
        self.submodules: set[str] = set()

        self.graph.add(function, Variable(name_of(function), function))
        for label, each in self._objects.items():
            self.graph.add((label, each), Variable(label, each, "the grid"))
        while self._gather():
            pass

    def header(self, folders: list[str]) -> dict[str, Any]:
        """Return what `remote.loading` must know before it unpickles the body."""
        codes = [each.__code__ for each in self.graph.functions]
        secrets, sources = self.reducer.secrets, self.reducer.listings.lines(codes)
        return {
            "python": tuple(sys.version_info[:2]),
            "folders": folders,
            "local": self.modules.local_names,
            "sources": {name: list(map(secrets.masked, lines)) for name, lines in sources.items()},
            "secrets": secrets.variables(),
            "submodules": sorted(self.submodules),
        }

    def body(self) -> dict[str, Any]:
        # Put these back on `__main__` by name, so that a trial can pickle them as the notebook can.
        classes = [each for each in self.graph.classes if each.__module__ == "__main__"]
        definitions: dict[str, Any] = {
            each.__name__: each for each in classes if not hasattr(builtins, each.__name__)
        }
        shipped: list[Any] = [*classes, *self.graph.functions]
        for name, each in ((each.__name__, each) for each in shipped):
            if self._main.get(name) is each:
                definitions[name] = each
        return {
            "function": self._function,
            "objects": self._objects,
            "definitions": definitions,
            "overrides": self.overrides,
            "fixes": self.fitting.fixes,
        }

    def _gather(self) -> bool:
        """Follow imports, then add the overrides and fixes they need. Say if there were any."""
        self._follow_imports()
        known = {(module, name) for module, name, _ in self.overrides}
        overrides = [o for o in self.fitting.overrides(self.modules.local) if o[:2] not in known]
        self.overrides += overrides
        for each in overrides:
            self.graph.add(each, Variable(f"{each[0].__name__}.{each[1]}", each[2]))
        fixes = self.fitting.take(self.graph)
        for label, *fix in fixes:
            self.graph.add(fix[:-1])
            self.graph.add(fix[-1], Variable(label, fix[-1]))
            for name in leaves(fix[-1], "module"):
                self.modules.add(name)
        return bool(overrides or fixes)

    def _follow_imports(self) -> None:
        wanted = {module for module, _ in self.graph.references} | self.graph.modules
        names: set[str] = set()
        for function in self.graph.functions:
            uses, variables = uses_of(function.__code__), function.__globals__
            package = variables.get("__package__") or ""
            names |= uses.names
            wanted.update(absolute(level, name, package) for level, name in uses.imports)
            wanted.add(self.reducer.shared_module(variables) or "")
            if uses.names & IMPORTERS and (node := definition_of(function.__code__)):
                wanted.update(imports_in(node, package))
        # `import a.b` binds only `a`, and the worker's `import a` may not bring `a.b` along.
        for name in list(sys.modules):
            parent = name
            while "." in parent and parent.rpartition(".")[2] in names:
                parent = parent.rpartition(".")[0]
                if parent in self.graph.modules and not name.startswith(origins.OUR_PACKAGE):
                    self.submodules.add(name)
        for name in sorted(wanted | self.submodules):
            self.modules.add(name)


def _main_namespace(function: Any) -> Mapping[str, Any]:
    """Return the variables of the notebook or script that the function belongs to."""
    function = without_partials(function)
    inner = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    variables: Mapping[str, Any] = getattr(inner, "__globals__", {})
    if variables.get("__name__") == "__main__":
        return variables
    shells = (frame.f_globals for frame in origins.user_frames() if shell_of(frame.f_globals))
    return next(shells, vars(sys.modules["__main__"]))
