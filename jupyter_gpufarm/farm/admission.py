"""Turns a launch request into the spec of a sweep, for `Commands`. It starts nothing."""

import os
import re
import sys
import uuid

from ..core import messages as m
from ..errors import InvalidSweep
from ..remote import storage
from ..spec.code import Code
from ..spec.options.launch_options import Options, expanded_storage, read_options
from ..spec.planning import sampling
from ..spec.planning.design import design
from ..spec.profile import Profile
from ..spec.sweep_spec import LaunchRequest, SweepSpec
from ..store.home import Home
from . import clock
from .profiles import Profiles, check_fit, resolve

_FIRST_DRAW = 256  # a launch waits for no more


def draft(request: LaunchRequest, profiles: Profiles, home: Home) -> SweepSpec:
    """Build as much of the spec as needs no backend and no storage."""
    options = read_options(request.options)
    planned = design(request.code.signature, request.grid, options, request.code.kind)
    check_secrets(options, request.code, request.secrets)
    stem = re.sub(r"\W+", "-", request.code.signature.name).strip("-")[:40] or "sweep"
    if request.call and (planned.samples or len(planned.configs) * len(planned.seeds) != 1):
        raise InvalidSweep("That is more than one trial. Use gf.launch for a sweep.", "grid")
    sweep_id = uuid.uuid4().hex
    return SweepSpec(
        id=sweep_id,
        name=f"call-{sweep_id[:8]}" if request.call else options.name or home.free_name(stem),
        created=clock.now(),
        code=request.code,
        grid=planned.grid,
        seeds=planned.seeds,
        options=options,
        profile=profiles.pick(options.profile, request.profiles),
        storage=None,
        origin=request.origin,
        notes=[*request.code.notes, *planned.notes],
        samples=planned.samples,
        call=request.call,
    )


async def confirm(spec: SweepSpec, secrets: dict[str, str]) -> SweepSpec:
    """Check the backend, the devices and the storage, and complete the spec."""
    profile = await resolve(_without_gpus(spec.profile, spec.options))
    notes = [*spec.notes, *check_fit(spec.options, profile)]
    place = None
    if url := spec.options.storage or profile.storage:
        env = {**spec.options.env, **secrets}
        place = await try_storage(url, f"{spec.name}-{spec.id[:8]}", env)
    return spec.model_copy(update={"profile": profile, "notes": notes, "storage": place})


def first_draw(spec: SweepSpec) -> m.Drawn | None:
    """Draw a search's first configurations, to refuse one that cannot draw. This blocks."""
    if not spec.samples:
        return None
    count = min(sampling.unguided(spec.options, spec.samples), _FIRST_DRAW)
    configs = sampling.draw(spec.grid, spec.options, spec.samples, [], count)
    if not configs:
        raise InvalidSweep("where kept nothing that the search drew. Widen it.", "where")
    return m.Drawn(spec.name, configs, is_last=len(configs) < count)


def check_secrets(options: Options, code: Code, secrets: dict[str, str]) -> None:
    for name in options.secrets:
        if name not in secrets:
            raise InvalidSweep(
                f"The secret {name} has no value here, and secrets are never stored. "
                f'Set os.environ["{name}"] and try again from Python.',
                "secrets",
            )
    for name, origin in code.secrets.items():
        if name not in secrets:
            raise InvalidSweep(
                "An object that the code captures has a credential, and those are never stored. "
                f'Set os.environ["{origin or name}"] to it and try again from Python, or first '
                "repeat the launch under the same name.",
                "secrets",
            )


def _without_gpus(profile: Profile, options: Options) -> Profile:
    """On this machine, trials that want no GPU need not wait for one."""
    if profile.traits.single_host and not options.gpus_per_trial:
        return profile.model_copy(update={"gpus_per_worker": 0})
    return profile


async def try_storage(url: str, folder: str, env: dict[str, str]) -> str:
    url = expanded_storage(url)
    place = f"{url}/{folder}"
    try:
        # Write and check in two processes, so that a store such as `memory://` is refused.
        for step in (["put", os.devnull, storage.MARKER], ["check", place]):
            await storage.run(sys.executable, env, place, [step], 20)
    except storage.StorageError as error:
        raise InvalidSweep(
            f"Cannot write to storage {url}: {error}. Check the URL, that its fsspec package is "
            "installed, and that its credentials are in `secrets` or the server's environment.",
            "storage",
        ) from None
    return place
