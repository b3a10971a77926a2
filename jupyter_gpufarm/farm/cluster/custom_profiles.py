"""The profiles of clusters that were started with other gateway options than a profile's own."""

import contextlib
import hashlib

from ...errors import GpuFarmError
from ...spec.grid.configurations import canonical
from ...spec.profile import Profile
from ..farm import Farm

_MARK = "-custom-"


def custom_name(profile: Profile) -> str:
    """Name a profile after its options, so that one name never stands for two kinds of worker."""
    digest = hashlib.sha256(canonical(profile.options).encode()).hexdigest()[:6]
    return f"{profile.name.partition(_MARK)[0]}{_MARK}{digest}"


def lasting_name(profile: Profile) -> str:
    """Give the name by which `recall` finds a sweep's profile. Old custom ones were numbered."""
    is_custom = _MARK in profile.name and profile.price_per_gpu_hour is None
    return custom_name(profile) if is_custom else profile.name


async def recall(farm: Farm, name: object) -> None:
    """Offer a custom profile again after its cluster has stopped, from a sweep that ran on it."""
    if not isinstance(name, str) or _MARK not in name or farm.profiles.has(name):
        return
    base = name.partition(_MARK)[0]
    if not farm.profiles.has(base):  # what the admin has taken away stays away
        return
    views = [v for v in await farm.sweeps(fresh=False) if v.profile.startswith(base + _MARK)]
    for view in sorted(views, key=lambda view: view.profile != name):
        with contextlib.suppress(GpuFarmError):
            stored = (await farm.entry(view.name)).sweep.spec.profile
            if custom_name(stored) == name:
                update = {"name": name, "options": stored.options, "price_per_gpu_hour": None}
                farm.profiles.offer(farm.profiles.pick(base).model_copy(update=update))
                return
