"""Freezes a function at launch into a `Code`, with its files, settings and warnings."""

from __future__ import annotations

import functools
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from ...errors import InvalidSweep
from ...spec.code import Blob, Code, Note
from ..checks.captures import missing_names
from ..checks.edits import edited_modules
from ..checks.fixed_seeds import fixed_seeds
from ..checks.gpus import chosen_gpus
from ..checks.units import importing_code, running_code
from ..checks.unshipped_paths import unshipped_paths
from ..checks.warm_start import function_may_start_warm
from ..checks.writes import assigned_values, lost_writes
from ..data.credentials import Secrets
from ..data.shipping import Shipment
from ..includes import Selection
from ..settings.changed_variables import changed_variables
from ..settings.library_options import changed_options, dropped_options
from ..staging import Staging, digest_of
from ..wording import info, listed, size_text, warning
from .arrays import Arrays
from .contents import Contents
from .function_settings import offered_signature
from .object_graph import Variable
from .reducing import dump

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
