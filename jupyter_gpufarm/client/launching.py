"""`launch`: freeze the code, hand it to the server, and return at once."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..capture.data.credentials import Secrets
from ..capture.request import Request, prepare
from ..capture.settings.changed_variables import changed_variables
from ..capture.wording import listed, size_text
from ..errors import InvalidSweep
from ..owner import home_path
from ..spec.api.preview import PlannedTrial, Preview, ShippedFile
from ..spec.api.views import SweepView
from ..spec.code import Code, Note
from ..spec.options.launch_options import Options
from ..spec.planning import sampling
from ..spec.profile import PROFILES_VARIABLE
from ..spec.profile_settings import configured_profiles, known_profiles
from ..spec.sweep_spec import LaunchRequest
from ..spec.trial_size import check_size
from .connection import Connection
from .grid_objects import Objects
from .secrets import keep_out, remember, secrets_from_environment
from .sweep import Sweep


def launch(code: Any, grid: Any = None, **options: Any) -> Sweep:
    """Run `code` once for each configuration of `grid` and each seed, and return the sweep.

    `code` is a function; the path of a script, a notebook or a sweep file; or a command as a
    list of arguments, with placeholders such as `{lr}`.
    `grid` is a dict of axes such as `{"lr": [1e-3, 1e-2]}`, a list of dicts, a DataFrame or the
    path of a CSV table.
    The options are `seeds`, `maximize` or `minimize`, `metrics`, `config`, `where`, `name`,
    `profile`, `max_gpus`, `gpus_per_trial`, `launcher`, `retries`, `timeout`, `include`, `exclude`,
    `pip`, `env`, `secrets` and `storage`; and to spend less, `race`, `early_stop`, `search` with
    `samples` and `search_seed`, `target` and `max_gpu_hours`. They and `grid` go before the values
    of a sweep file. The sweep belongs to the server: it goes on if this process ends.
    """
    return announced(*submit(code, grid, options))


def announced(sweep: Sweep, view: SweepView, new: bool) -> Sweep:
    """Tell the user what `submit` found."""
    if not new:
        print(f"Sweep '{view.name}' was launched before, and is {view.state}.", file=sys.stderr)
    sweep._announce(view, stacklevel=4)
    return sweep


def submit(
    code: Any, grid: Any, options: Mapping[str, Any], args: Sequence[str] = (), probe: bool = False
) -> tuple[Sweep, SweepView, bool]:
    """Launch without a word. Also gives how the sweep stands, and whether it is new."""
    request, objects = _prepare(code, grid, options, args)
    connection, upload = Connection(home_path()), uuid.uuid4().hex
    with tempfile.TemporaryDirectory(prefix="gpufarm-") as staging:
        frozen, secrets = _freeze(request, Path(staging))
        connection.match_settings()
        for sha256 in frozen.blobs():
            with open(Path(staging, sha256), "rb") as blob:
                connection.send("PUT", f"uploads/{upload}/{sha256}", blob)
    frozen.notes += _shipping(frozen)
    body = LaunchRequest(
        code=frozen,
        upload=upload,
        grid=request.grid,
        options=request.options.model_dump(exclude_none=True),
        secrets=_named_secrets(request) | secrets.found,
        origin=os.path.abspath(os.path.expanduser(code)) if isinstance(code, str | Path) else None,
        probe=probe,
        profiles=os.environ.get(PROFILES_VARIABLE, "").strip() or None,
    )
    answer, status = connection.send("POST", "sweeps", body.model_dump())
    view = SweepView.model_validate(answer)
    sweep = Sweep(view, connection, objects.by_label)
    if secrets.found:
        remember(sweep._get("spec"), secrets.found)
    return sweep, view, status == 201


def preview(code: Any, grid: Any, options: Mapping[str, Any], args: Sequence[str] = ()) -> Preview:
    """What `submit` would run. It starts no server, and an absent program is only a warning."""
    request, _ = _prepare(code, grid, options, args)
    with tempfile.TemporaryDirectory(prefix="gpufarm-") as staging:
        frozen, _ = _freeze(request, Path(staging), planning=True)
    design, plan = request.design, request.design.plan()
    plan.notes = [*frozen.notes, *plan.notes, *_fit(request.options)]
    configs = design.configs
    if design.samples:
        known = sampling.unguided(request.options, design.samples)
        configs = sampling.draw(design.grid, request.options, design.samples, [], known)
        if known < design.samples:
            text = f"The first {known} configurations are random; the rest depend on their results."
            plan.notes.append(Note(level="info", text=text))
    return Preview(
        plan=plan,
        trials=[PlannedTrial(params=c, seed=s) for c in configs for s in design.seeds],
        files=[ShippedFile(name=name, size=blob.size) for name, blob in frozen.files.items()],
        size=sum(frozen.blobs().values()),
        options=request.options,
    )


def _prepare(
    code: Any, grid: Any, options: Mapping[str, Any], args: Sequence[str]
) -> tuple[Request, Objects]:
    objects = Objects()
    root, label = Path.cwd(), objects.label
    return prepare(code, grid, options, args, root, label=label, objects=objects.by_label), objects


def _named_secrets(request: Request) -> dict[str, str]:
    return secrets_from_environment(request.options.secrets) | request.secrets


def _freeze(request: Request, staging: Path, planning: bool = False) -> tuple[Code, Secrets]:
    """Freeze the code with what this process gives it: secrets and environment variables."""
    secrets = Secrets(_named_secrets(request), given=request.options.env)
    with secrets.in_force():
        code = request.freeze(staging, planning=planning)
    if code.kind not in ("function", "cell"):  # `snapshot` has done this for those
        variables = changed_variables([], secrets)
        code.notes += [Note(level="warning", text=text) for text in variables.warnings]
        if variables.carried:
            code.env = variables.carried | code.env
            code.digest = hashlib.sha256(json.dumps([code.digest, code.env]).encode()).hexdigest()
    keep_out(code, secrets, staging)
    return code, secrets


def _fit(options: Options) -> list[Note]:
    """How a trial of several GPUs would lie on the workers, as far as the settings tell."""
    if options.gpus_per_trial <= 1:
        return []
    profiles = known_profiles(configured_profiles())
    profile = profiles.get(options.profile or next(iter(profiles), ""))
    if profile is None or not (profile.gpus_per_worker or profile.cpu_slots):
        text = "No profile says how many GPUs a worker has, so only a launch can show the split."
        return [Note(level="info", text=text)] * bool(options.launcher)
    try:
        return check_size(options, profile)
    except InvalidSweep as error:
        return [Note(level="warning", text=f"A launch would be refused. {error}")]


def _shipping(code: Code) -> list[Note]:
    files = sorted(code.files.items(), key=lambda item: -item[1].size)
    names = listed((f"{name} ({size_text(blob.size)})" for name, blob in files), most=5)
    total = f", {size_text(sum(blob.size for _, blob in files))} in all" * (len(files) > 1)
    return [Note(level="info", text=f"Shipped: {names}{total}.")] * bool(files)
