"""Picks profiles by name, and checks that a sweep fits one."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import Any

from ..backends.base import Backend, BackendError
from ..backends.choice import backend_for, default_profile
from ..core.scheduling.pool import Pool
from ..errors import GpuFarmError, InvalidSweep, suggest
from ..spec.api.views import ProfileView
from ..spec.code import Note
from ..spec.options.launch_options import Options
from ..spec.profile import DEFAULT_MAX_GPUS, Profile, known_profiles
from ..spec.trial_size import check_size


class Profiles:
    """The profiles of the settings, and those of the clusters that the user started by hand."""

    def __init__(self, configured: Mapping[str, Any], pools: Mapping[str, Pool]) -> None:
        self._configured, self._pools = configured, pools
        self._sized: dict[str, Profile] = {}
        self._offered: dict[str, Profile] = {}

    def known(self, from_client: str | None = None) -> dict[str, Profile]:
        return known_profiles(self._configured, from_client)

    def pick(self, name: str | None, from_client: str | None = None) -> Profile:
        profiles = self._all(from_client)
        if name is not None and name not in profiles:
            raise InvalidSweep(
                f"There is no profile '{name}'.{suggest(name, profiles)} "
                f"There are: {', '.join(profiles)}.",
                "profile",
            )
        return profiles[name or next(iter(profiles))]

    def refreshed(self, stored: Profile) -> Profile:
        """Update a sweep's profile with what was corrected in the settings since its launch."""
        with contextlib.suppress(GpuFarmError):
            current = self.known().get(stored.name)
            if current is not None and current.backend == stored.backend:
                found = {"gpus_per_worker", "cpu_slots"} if stored.traits.single_host else set()
                changes = current.model_dump(exclude_unset=True, exclude=found)
                if not current.find_gpu_option:
                    return stored.model_copy(update=changes)
        return stored

    def has(self, name: str) -> bool:
        return name in self._all()

    def offer(self, profile: Profile) -> None:
        """Let launches pick a custom profile that has no cluster now."""
        self._offered[profile.name] = profile

    async def sized(self, profile: Profile) -> Profile:
        """Count the devices of a profile on this machine, once. Other backends are not asked."""
        if profile.traits.single_host and profile.name not in self._sized:
            self._sized[profile.name] = profile
            with contextlib.suppress(GpuFarmError):
                self._sized[profile.name] = await resolve(profile)
        return self._sized.get(profile.name, profile)

    async def views(self) -> list[ProfileView]:
        return [_view(await self.sized(profile)) for profile in self._all().values()]

    def _all(self, from_client: str | None = None) -> dict[str, Profile]:
        profiles = self.known(from_client) or {(only := default_profile()).name: only}
        held = (pool.profile for pool in self._pools.values() if pool.reserved)
        custom = [*self._offered.values(), *held]
        return profiles | {each.name: each for each in custom if each.name not in profiles}


@contextlib.asynccontextmanager
async def asking(profile: Profile) -> AsyncIterator[Backend]:
    """Open a backend for a question that a user waits on. Its errors become refusals."""
    backend = backend_for(profile)
    try:
        yield backend
    except BackendError as error:
        raise InvalidSweep(str(error), "profile") from None
    finally:
        await backend.close()


async def resolve(profile: Profile) -> Profile:
    async with asking(profile) as backend:
        return await backend.resolve()


def check_fit(options: Options, profile: Profile) -> list[Note]:
    """Refuse a trial that could never be placed, and say what else the profile means for it."""
    gpus, name = options.gpus_per_trial, f"profile '{profile.name}'"
    unit = "GPUs" if profile.kind == "gpu" else "CPU slots"
    where = "this machine" if profile.traits.single_host else f"a worker of {name}"
    notes = check_size(options, profile)
    if profile.kind == "cpu":
        text = f"Trials run on CPU slots, not on GPUs: {profile.slots} at a time on {where}."
        notes.append(Note(level="info", text=text))
        if gpus == "auto":
            text = 'On CPU slots, gpus_per_trial="auto" runs one trial on each slot.'
            notes.append(Note(level="info", text=text))
    elif not gpus:
        text = (
            f"Trials see no GPU, but each still takes up one on {name}. A CPU profile costs less."
        )
        notes.append(Note(level="warning", text=text))
    if profile.max_gpus and (options.max_gpus or 0) > profile.max_gpus:
        text = f"At most {profile.max_gpus} {unit} are used at once, the limit of {name}."
        notes.append(Note(level="info", text=text))
    return notes


def _view(profile: Profile) -> ProfileView:
    unit = "GPU" if profile.kind == "gpu" else "CPU slot"
    if profile.traits.single_host:
        count = min(profile.slots, profile.max_gpus or profile.slots)
        bound = ""
    else:
        count = profile.max_gpus or DEFAULT_MAX_GPUS
        bound = "up to " if profile.max_gpus else "by default "
    return ProfileView(
        name=profile.name,
        backend=profile.backend,
        single_host=profile.traits.single_host,
        kind=profile.kind,
        description=f"{profile.traits.title}, {bound}{count} {unit}{'s' * (count != 1)}",
        max_gpus=profile.max_gpus,
        price_per_gpu_hour=profile.price_per_gpu_hour,
    )
