"""Picks the backend that serves a profile, and the profile to use when none is configured."""

from ..spec.backend_traits import BATCH_SYSTEMS
from ..spec.profile import Profile
from .base import Backend


def backend_for(profile: Profile) -> Backend:
    # Imported here, since Dask takes a second and most Jupyter servers never need it.
    if profile.backend == "gateway":
        from .gateway import GatewayBackend

        return GatewayBackend(profile)
    if profile.backend in BATCH_SYSTEMS:
        from .jobqueue.jobqueue_backend import JobqueueBackend

        return JobqueueBackend(profile)
    from .local.local_backend import LocalBackend

    return LocalBackend(profile)


def default_profile() -> Profile:
    import dask.config

    if dask.config.get("gateway.address", None):
        return Profile(name="gateway", backend="gateway", find_gpu_option=True)
    return Profile(name="local", backend="local")
