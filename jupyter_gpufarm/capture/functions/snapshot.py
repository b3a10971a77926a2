"""Freezes a function at launch into a `Code`, with its objects, files, settings and warnings."""

from __future__ import annotations

import builtins
import functools
import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from ...errors import InvalidSweep
from ...spec.code import Blob, Code, MadeFrom, Note
from .. import origins
from ..checks.captures import Captures, missing_names
from ..checks.edits import edited_modules
from ..checks.fixed_seeds import fixed_seeds
from ..checks.gpus import chosen_gpus
from ..checks.units import importing_code, running_code
from ..checks.unshipped_paths import unshipped_paths
from ..checks.warm_start import function_may_start_warm
from ..checks.writes import assigned_values, lost_writes
from ..data.credentials import Secrets
from ..data.shipping import Shipment
from ..devices.fitting import Fitting
from ..devices.folding import leaves
from ..includes import Selection
from ..modules import IMPORTERS, Modules, absolute, imports_in
from ..settings.changed_variables import changed_variables
from ..settings.library_options import changed_options, dropped_options
from ..sources import definition_of, shell_of
from ..staging import Staging, digest_of
from ..wording import info, listed, size_text, warning
from .arrays import Arrays
from .bytecode import uses_of
from .definitions import definitions
from .function_settings import offered_signature
from .object_graph import ObjectGraph, Variable
from .reducing import Reducer, dump
from .signature import name_of, without_partials

_WORTH_A_NOTE = 10_000_000


def snapshot(
    function: Callable[..., Any],
    staging: Path,
    *,
    objects: Mapping[str, Any] = {},
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> Code:
    """Freeze `function` and the grid's `objects`, and write each blob to `staging/<sha256>`."""
    signature = offered_signature(function)
    cwd = Path.cwd()
    selection = Selection(cwd, include, exclude)
    blobs = Staging(staging)
    arrays = Arrays(blobs)
    secrets = Secrets.current()
    contents = Contents(function, objects, arrays, selection, secrets)
    if secrets.found:  # the digest may have taken in a credential before it was known as one
        contents = Contents(function, objects, arrays, selection, secrets)
    running = running_code(contents.graph, contents.modules)
    everything = running + importing_code(contents.modules)
    assigned = assigned_values(everything)
    for value in assigned.values():
        contents.reducer.paths.mark_written(value)
    data = list(contents.reducer.paths.sources.values())
    included = selection.files([path for source in data for path in source.matches()])
    shipment = Shipment(data, selection, included)
    variables = changed_variables([unit.node for unit in everything], secrets)

    sources, folders = contents.modules.layout()
    kept = {name: path for name, path in sources.items() if not selection.excludes(name)}
    files = {name: blobs.copy(path) for name, path in sorted((included | kept).items())}
    header = contents.header(folders)
    # Add these to the digest only when present, so that code without them keeps its digest.
    extras: dict[str, Any] = {"env": variables.carried} if variables.carried else {}
    if data:
        header["data"], extras["data"] = shipment.stage(blobs)
    if options := changed_options() if contents.modules.packages() else {}:
        header["options"] = extras["options"] = options
    write = functools.partial(dump, header, contents.body(), contents.reducer)
    try:
        frozen = blobs.write(write)
    except (pickle.PicklingError, RecursionError) as error:
        raise InvalidSweep(
            f"What '{signature.name}' captures cannot be pickled ({error}). "
            "Build it inside the function instead.",
            field="code",
        ) from error

    parts = [contents.graph.digest(), folders, {name: blob.sha256 for name, blob in files.items()}]
    parts += [extras] if extras else []
    overridden = {(module.__name__, name) for module, name, _ in contents.overrides}
    about_code = [
        *contents.captures.warnings(),
        *missing_names(contents.graph, contents.reducer),
        *fixed_seeds(running),
        *chosen_gpus(everything),
        *unshipped_paths(everything, _texts(contents), files, selection),
        *edited_modules(contents.modules, overridden),
    ]
    notes = [
        *contents.fitting.notes(contents.captures.variables),
        *map(warning, dict.fromkeys(about_code)),
        *_file_notes(contents, files, sources),
        *map(warning, [*variables.warnings, *dropped_options(), *lost_writes(assigned)]),
        *shipment.notes(),
    ]
    if settings := [*variables.carried, *(f"the options of {name}" for name in options)]:
        notes.append(info(f"Trials get these settings of this session: {listed(settings)}."))
    return Code(
        signature=signature,
        digest=digest_of(parts),
        python="{}.{}".format(*sys.version_info),
        executable=sys.executable,
        imports=contents.modules.packages(),
        payload={"pickle": frozen, **arrays.payload, **shipment.payload},
        files=files,
        notes=notes,
        env=variables.carried,
        secrets=secrets.origins(),
        warm=function_may_start_warm(running, contents.modules),
        made_from=MadeFrom(
            logic=digest_of([parts[0], extras.get("data"), extras.get("options")]),
            definitions=contents.definitions(),
            paths={name: str(p) for name, p in (included | kept).items() if p != cwd / name},
        ),
    )


def _texts(contents: Contents) -> dict[Variable, list[str | PurePath]]:
    """Return the captured strings and paths, except those of lazy readers that we handle."""
    sources = contents.reducer.paths.sources.values()
    followed = {path for source in sources for path in (source.path, *source.matches())}
    followed |= contents.reducer.paths.labels
    return {
        owner: [each for each in texts if each is owner.value or str(each) not in followed]
        for owner, texts in contents.captures.texts.items()
    }


def _file_notes(
    contents: Contents, files: dict[str, Blob], modules: Iterable[str]
) -> Iterator[Note]:
    sizes = {each.name: size for each, size in contents.graph.sizes.most_common()}
    sizes |= {name: blob.size for name, blob in files.items()}
    large = [f"{name} ({size_text(size)})" for name, size in sizes.items() if size >= _WORTH_A_NOTE]
    if large:
        yield info(f"Sent to each worker once: {listed(large)}.")
    if excluded := sorted(set(modules) - files.keys()):
        yield info(f"Imported but excluded, so workers need their own: {listed(excluded)}.")


class Contents:
    """The captured objects, local modules and fixes for the hardware that `snapshot` pickles.

    Each may need more of the others, so gathering repeats until a pass finds nothing new.
    """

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
        self._main = main_namespace(function)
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
        named: dict[str, Any] = {
            each.__name__: each for each in classes if not hasattr(builtins, each.__name__)
        }
        shipped: list[Any] = [*classes, *self.graph.functions]
        for name, each in ((each.__name__, each) for each in shipped):
            if self._main.get(name) is each:
                named[name] = each
        return {
            "function": self._function,
            "objects": self._objects,
            "definitions": named,
            "overrides": self.overrides,
            "fixes": self.fitting.fixes,
        }

    def definitions(self) -> dict[str, str]:
        return definitions([*self.graph.classes, *self.graph.functions], self._main)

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


def main_namespace(function: Any) -> Mapping[str, Any]:
    """Return the variables of the function's notebook or script, or else of the caller's."""
    function = without_partials(function)
    inner = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    variables: Mapping[str, Any] = getattr(inner, "__globals__", {})
    if variables.get("__name__") == "__main__":
        return variables
    shells = (frame.f_globals for frame in origins.user_frames() if shell_of(frame.f_globals))
    return next(shells, vars(sys.modules["__main__"]))
