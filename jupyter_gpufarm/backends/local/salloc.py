"""Runs commands inside the allocation of a `salloc` shell.

That shell is not inside its job: it may be on the login node, and it is not told which GPUs are
its own. So the worker runs as a step of the job, and Slurm puts it in the right place.
"""

import contextlib
import os
import re
import subprocess

# What salloc was asked for, which srun would take as this one task's share.
_SHAPE = (
    "CUDA_VISIBLE_DEVICES",
    "SLURM_CPUS_PER_",
    "SLURM_GPU",
    "SLURM_NPROCS",
    "SLURM_NTASKS",
    "SLURM_TRES_",
)


def job() -> str | None:
    """Give the id of the Slurm job that this process holds but does not run in."""
    return None if "SLURMD_NODENAME" in os.environ else os.environ.get("SLURM_JOB_ID")


def as_step(command: list[str]) -> tuple[list[str], dict[str, str]]:
    """Wrap `command` to run with all that the job has on its first node. It waits for Slurm."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(_SHAPE)}
    # As variables, since a Slurm before 20.11 would refuse the flags, and has no need of them.
    env.update(SLURM_OVERLAP="1", SLURM_WHOLE="1")
    where = ["--nodes=1", "--ntasks=1", "--relative=0", "--chdir=/", *_all_gpus()]
    return ["srun", *where, "--job-name=gpufarm", "--export=ALL", "--mpi=none", *command], env


def _all_gpus() -> list[str]:
    """Ask for all the node's GPUs. With --gpus-per-task, a step would get only one task's."""
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        command = ["scontrol", "--details", "show", "job", job() or ""]
        said = subprocess.run(command, capture_output=True, text=True, timeout=20).stdout
        first_node = re.search(r"^\s+Nodes=.* GRES=(\S*)", said, re.MULTILINE)
        if gpus := first_node and re.findall(r"\b(gpu[^(,]*:\d+)\(IDX", first_node[1]):
            return [f"--gres={','.join(gpus)}"]
    return []
