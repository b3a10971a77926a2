"""Lists the GPUs and cores that the local backend may use on this host.

It runs as a program, so that a driver that hangs cannot take the server with it, and so that srun
can put it on the node of an allocation.
"""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from ...remote.gpu.devices import Device, discover

_VISIBLE = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class Grant:
    """What this process may use. `LocalBackend` reads it from the program's output."""

    gpus: list[str]  # as entries of CUDA_VISIBLE_DEVICES
    problem: str | None = None  # with the profile's `devices`
    cores: int | None = None  # those of a Slurm job on this node
    server: str | None = None  # under srun, the address of the host that called it


def grant(wanted: Sequence[int | str] | None, environ: Mapping[str, str]) -> Grant:
    """`wanted` is a profile's `devices`, which can narrow what was granted but never widen it."""
    gpus, problem = _granted(environ), None
    if wanted is not None:
        gpus, problem = _narrowed(gpus, wanted)
    cores = environ.get("SLURM_CPUS_ON_NODE", "")
    return Grant(
        [gpu.visible for gpu in gpus],
        problem,
        int(cores) if cores.isdecimal() else None,
        environ.get("SLURM_LAUNCH_NODE_IPADDR"),
    )


def _granted(environ: Mapping[str, str]) -> list[Device]:
    if _VISIBLE in environ:
        return discover(environ)
    if "SLURM_JOB_ID" in environ:
        indices = environ.get("SLURM_STEP_GPUS") or environ.get("SLURM_JOB_GPUS") or ""
        # These count over the whole node. Where a cgroup hides the rest, NVML counts anew.
        everything = discover({})
        is_confined = indices and len(indices.split(",")) == len(everything)
        return everything if is_confined else discover({_VISIBLE: indices})
    return [] if "LSB_JOBID" in environ else discover(environ)  # LSF sets it if it grants any


def _narrowed(gpus: list[Device], wanted: Sequence[int | str]) -> tuple[list[Device], str | None]:
    everything = discover({})
    named: list[Device] = []
    for entry in map(str, wanted):
        found = [gpu for gpu in everything if gpu.number == entry] or discover({_VISIBLE: entry})
        if not found:
            there = ", ".join(gpu.number or gpu.id for gpu in everything) or "none"
            return [], f"this machine has no working GPU {entry!r} (it has: {there})"
        named += found
    if allowed := [gpu for gpu in dict.fromkeys(named) if gpu in gpus]:
        return allowed, None
    return [], f"none of them is among those that {_VISIBLE} or the allocation grants"


if __name__ == "__main__":
    print(json.dumps(asdict(grant(json.loads(sys.argv[1]), os.environ))))
