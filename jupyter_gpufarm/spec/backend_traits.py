"""The backends that a profile can name, and how their workers behave.

Code outside `backends/` reads `profile.traits`, never the backend's name. The table is here since
the core and the client need it, and neither may import `backends/`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """What the farm must know of a backend without asking it."""

    title: str  # as screens show it
    # One worker on the server's own host has all the devices, which are counted there.
    single_host: bool = False
    holds_idle_devices: bool = True  # a device is paid for even while no trial is on it
    # Workers wait in a queue that costs nothing. Requests can be added or taken back at any time.
    has_queue: bool = False
    shares_python: bool = False  # workers can run the interpreter that launched the sweep
    has_image: bool = False  # the workers' software comes from a container image
    has_own_scheduler: bool = False  # it runs elsewhere, and so outlives the server's machine
    start_timeout: float | None = None  # replaces the default of a profile
    poll_seconds: float = 0.1  # how often to ask whether a new cluster is up


BATCH_SYSTEMS = {
    "slurm": "Slurm",
    "pbs": "PBS",
    "lsf": "LSF",
    "sge": "Grid Engine",
    "moab": "Moab",
    "oar": "OAR",
    "htcondor": "HTCondor",
}
_QUEUE_WAIT = 7 * 24 * 3600  # a pending job costs nothing, and giving up loses its place

TRAITS = {
    "gateway": Traits("Dask Gateway", has_image=True, has_own_scheduler=True, poll_seconds=0.5),
    "local": Traits("This machine", single_host=True, holds_idle_devices=False, shares_python=True),
    **{
        name: Traits(title, has_queue=True, shares_python=True, start_timeout=_QUEUE_WAIT)
        for name, title in BATCH_SYSTEMS.items()
    },
}
