"""Reads what is to be exported: a stored sweep, or one that is described as for `plan`."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...capture.request import prepare
from ...capture.wording import listed, size_text
from ...client.secret_values import secrets_from_environment
from ...client.sweep import get
from ...errors import InvalidSweep
from ...owner import home_path
from ...spec.api.launcher_models import PlannedTrial
from ...spec.code import Code, Note
from ...spec.options.launch_options import Options, is_sweep_name, read_options
from ...spec.options.typed_words import read_form
from ...spec.planning import sampling
from ...spec.revision import Revision
from ...spec.sweep_spec import SweepSpec

_MAY_CHANGE = ("gpus_per_trial", "launcher", "name", "storage", "timeout")
_MOST_TRIALS = 5_000
_MOST_BYTES = 50 << 20  # more than this never compresses into a ConfigMap


@dataclass(frozen=True)
class Source:
    """All that an export needs of a sweep."""

    name: str
    code: Code
    options: Options
    trials: list[PlannedTrial]
    blobs: dict[str, bytes] = field(repr=False)
    secrets: dict[str, str] = field(repr=False)  # those known here, to keep them out
    gpus_per_node: int | None = None
    image: str | None = None


def read_source(code: Any, words: list[str], fixed: list[str]) -> Source:
    grid, given = read_form(words).read()
    is_name = isinstance(code, str) and is_sweep_name(code) and not os.path.isfile(code)
    if is_name and (not Path(code).suffix or (home_path() / code).is_dir()):
        if extra := [*(grid or ()), *(set(given) - set(_MAY_CHANGE)), *fixed]:
            allowed = ", ".join(f"--{name.replace('_', '-')}" for name in _MAY_CHANGE)
            raise InvalidSweep(
                f"A stored sweep is exported as it was launched, so '{extra[0]}' cannot be given. "
                f"Only {allowed} can. For other changes, export its file."
            )
        return _stored(code, given)
    request = prepare(code, grid, given, fixed, Path.cwd())
    design, options = request.design, request.options
    if sampling.unguided(options, design.samples) < design.samples:
        raise InvalidSweep(
            f"A {options.search} search draws from earlier results, and exported jobs all start at "
            "once. Use --search random or sobol."
        )
    trials = design.known_trials(options)
    with tempfile.TemporaryDirectory(prefix="gpufarm-") as staging:
        frozen = request.freeze(Path(staging))
        blobs = _blobs(frozen, trials, Path(staging).joinpath)
    secrets = secrets_from_environment(options.secrets) | request.secrets
    return Source(options.name or frozen.signature.name, frozen, options, trials, blobs, secrets)


def too_large(code: Code) -> InvalidSweep:
    files = sorted(code.files.items(), key=lambda item: -item[1].size)
    largest = listed((f"{name} ({size_text(blob.size)})" for name, blob in files), most=3)
    return InvalidSweep(
        "The code travels in a ConfigMap, which holds 1 MiB after compression, and this is more. "
        f"Its largest files are {largest}. Put data in the image or a bucket, and export the "
        "sweep's file with --exclude."
    )


def _stored(name: str, given: dict[str, Any]) -> Source:
    sweep = get(name)
    spec = SweepSpec.model_validate(sweep._get("spec"))
    newest = Revision.model_validate(sweep._get("revisions")[-1])
    spec = spec.model_copy(update={"code": newest.code, "options": newest.options})
    inherited = spec.profile.model_dump(include={"storage", "timeout"})
    options = read_options(inherited | spec.options.model_dump(exclude_none=True) | given)
    options = options.model_copy(update={"env": spec.code.env | options.env})
    trials = [PlannedTrial.model_validate(each) for each in sweep._get("trials")]
    if len(trials) < spec.samples * len(spec.seeds):
        text = f"Only the {len(trials)} trials that the search has drawn so far are exported."
        spec.code.notes.append(Note(level="warning", text=text))
    image = spec.profile.options.get("image")
    return Source(
        name=given.get("name", spec.name),
        code=spec.code,
        options=options,
        trials=trials,
        blobs=_blobs(spec.code, trials, (sweep.path / "snapshot").joinpath),
        secrets=secrets_from_environment(options.secrets),
        gpus_per_node=None if spec.profile.traits.single_host else spec.profile.gpus_per_worker,
        image=image if isinstance(image, str) else None,
    )


def _blobs(code: Code, trials: list[PlannedTrial], find: Callable[[str], Path]) -> dict[str, bytes]:
    if code.kind in ("function", "cell"):
        raise InvalidSweep(
            f"This is a sweep of a {code.kind}, which is frozen for one version of Python. Only "
            "scripts, notebooks and commands can be exported. Move the code into a script."
        )
    if len(trials) > _MOST_TRIALS:
        raise InvalidSweep(
            f"Each trial becomes a job, and {len(trials):,} are more than the {_MOST_TRIALS:,} "
            "that are exported at once. Export it in parts, with --where or fewer seeds."
        )
    if sum(code.blobs().values()) > _MOST_BYTES:
        raise too_large(code)
    try:
        return {sha256: find(sha256).read_bytes() for sha256 in code.blobs()}
    except OSError as error:
        raise InvalidSweep(
            f"The sweep's code cannot be read ({error}). Export its file instead."
        ) from None
