"""Chooses the variables that jobs are submitted with, which Slurm stores and hands to the job."""

import re
from collections.abc import Mapping

from .dialects import Options

_DROPPED = (
    # The server's credentials.
    *("JUPYTER_TOKEN", "JUPYTERHUB_", "JPY_", "CONFIGPROXY_", "DASK_GATEWAY", "GPUFARM_"),
    # The job that the server itself may be running in.
    *("SLURM_", "SLURMD_", "SRUN_", "PBS_JOB", "LSB_JOB", "PMI_", "PMIX_", "XDG_RUNTIME_DIR"),
    *("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"),
    # These would overrule the script, or hide our jobs from us.
    *("SBATCH_", "SQUEUE_", "SCANCEL_"),
)
_KEPT = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
_IN_A_JOB = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
# Sites set these for their users. They stay unless the profile says otherwise.
_DEFAULTS = {
    "SBATCH_ACCOUNT": ("account", "--account", "-A"),
    "SBATCH_PARTITION": ("queue", "--partition", "-p"),
    "SBATCH_QOS": ("", "--qos", "-q"),
    "SBATCH_RESERVATION": ("", "--reservation"),
}


def for_jobs(inherited: Mapping[str, str], options: Options) -> dict[str, str]:
    words = re.findall(r"[\w-]+", str(options.get("job_extra_directives")))
    kept = {*_KEPT} | {
        variable
        for variable, (option, *flags) in _DEFAULTS.items()
        if not options.get(option) and not any(word.startswith(tuple(flags)) for word in words)
    }
    env = {n: v for n, v in inherited.items() if n in kept or not n.startswith(_DROPPED)}
    if any(name in inherited for name in _IN_A_JOB):
        env.pop("TMPDIR", None)  # it is that job's own, and not on other nodes
    return env
