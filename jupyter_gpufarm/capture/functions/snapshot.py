"""Freezes a function at launch into a `Code`, with its files, settings and warnings."""

from __future__ import annotations

import ast
import functools
import hashlib
import json
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from ...errors import InvalidSweep
from ...spec.code import Blob, Code, Note
from ..checks.captures import missing_names
from ..checks.early_variables import sets_variables
from ..checks.edits import edited_modules
from ..checks.fixed_seeds import fixed_seeds
from ..checks.gpus import chosen_gpus
from ..checks.units import Unit, importing_code, running_code
from ..checks.unshipped_paths import unshipped_paths
from ..data.credentials import Secrets
from ..data.shipping import Shipment
from ..data.writes import assigned_values, lost_writes
from ..includes import Selection
from ..modules import Modules
from ..programs.functions.function_settings import offered_signature
from ..settings.changed_variables import changed_variables
from ..settings.library_options import changed_options, dropped_options
from ..staging import Staging
from ..wording import listed, size_text
from .arrays import Arrays
from .contents import Contents
from .reducing import dump
from .variables import Variable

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
    warnings = [*variables.warnings, *dropped_options(), *lost_writes(assigned)]
    excluded = sorted(sources.keys() - files.keys())
    return Code(
        signature=signature,
        digest=hashlib.sha256(json.dumps(parts).encode()).hexdigest(),
        python="{}.{}".format(*sys.version_info),
        executable=sys.executable,
        imports=contents.modules.packages(),
        payload={"pickle": frozen, **arrays.payload, **shipment.payload},
        files=files,
        notes=[
            *_notes(contents, running, everything, files, selection, excluded),
            *(Note(level="warning", text=text) for text in warnings),
            *shipment.notes(),
            *_carried([*variables.carried, *(f"the options of {name}" for name in options)]),
        ],
        env=variables.carried,
        secrets=secrets.origins(),
        warm=not _sets_variables(running, contents.modules),
    )


def _sets_variables(running: list[Unit], modules: Modules) -> bool:
    """Say whether the code may set a variable that a library reads when it is imported."""
    if any(sets_variables(tree, before_import=False) for tree in modules.trees.values()):
        return True
    # One function may set the variable, and another import the library.
    imports = [any(isinstance(n, ast.Import | ast.ImportFrom) for n in u.nodes) for u in running]
    return any(
        sets_variables(unit.node, before_import=sum(imports) == has_import)
        for unit, has_import in zip(running, imports, strict=True)
    )


def _carried(settings: list[str]) -> list[Note]:
    text = f"Trials get these settings of this session: {listed(settings)}."
    return [Note(level="info", text=text)] * bool(settings)


def _texts(contents: Contents) -> dict[Variable, list[str | PurePath]]:
    """Return the captured strings and paths, except those of lazy readers that we handle."""
    sources = contents.reducer.paths.sources.values()
    followed = {path for source in sources for path in (source.path, *source.matches())}
    followed |= contents.reducer.paths.labels
    return {
        owner: [each for each in texts if each is owner.value or str(each) not in followed]
        for owner, texts in contents.captures.texts.items()
    }


def _notes(
    contents: Contents,
    running: list[Unit],
    everything: list[Unit],
    files: dict[str, Blob],
    selection: Selection,
    excluded: list[str],
) -> Iterator[Note]:
    yield from contents.fitting.notes(contents.captures.variables)
    overridden = {(module.__name__, name) for module, name, _ in contents.overrides}
    warnings = [
        *contents.captures.warnings(),
        *missing_names(contents.graph, contents.reducer),
        *fixed_seeds(running),
        *chosen_gpus(everything),
        *unshipped_paths(everything, _texts(contents), files, selection),
        *edited_modules(contents.modules, overridden),
    ]
    yield from (Note(level="warning", text=text) for text in dict.fromkeys(warnings))
    sizes = {each.name: size for each, size in contents.graph.sizes.most_common()}
    sizes |= {name: blob.size for name, blob in files.items()}
    large = [f"{name} ({size_text(size)})" for name, size in sizes.items() if size >= _WORTH_A_NOTE]
    if large:
        yield Note(level="info", text=f"Sent to each worker once: {listed(large)}.")
    if excluded:
        text = f"Imported but excluded, so workers need their own: {listed(excluded)}."
        yield Note(level="info", text=text)
