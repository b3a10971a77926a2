"""What differs between batch systems, beyond what dask-jobqueue knows of them."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from dask.utils import parse_bytes

Options = dict[str, Any]  # the arguments of a dask-jobqueue job


@dataclass(frozen=True)
class Dialect:
    """How one batch system asks for GPUs, writes a walltime, and finds and cancels a job."""

    job_class: str  # in the module of dask-jobqueue that has the backend's name
    ask_for_gpus: Callable[[Options, int], Options]  # gives the options that change
    own_request: str  # finds the number of GPUs in a request that the user wrote
    clock: tuple[int, int]  # the seconds in the first field of a walltime with one field, and two
    cancel: str
    probe: str = ""  # a command about one job,
    gone: str = ""  # and what it prints once that has ended


def _directive(line: str, options: Options, gpus: int) -> Options:
    """Add `line` to the directives, with the number of GPUs in place of `{gpus}`."""
    line = line.replace("{gpus}", str(gpus))
    return {"job_extra_directives": [*options["job_extra_directives"], line]}


def _slurm(options: Options, gpus: int) -> Options:
    # Only the last --gres counts, so it must repeat whatever else was asked for.
    others = re.findall(r"--gres[= ]\s*(\S+)", " ".join(options["job_extra_directives"]))[-1:]
    return _directive("--gres=" + ",".join([*others, "gpu:{gpus}"]), options, gpus)


def _in_chunk(usual: str, options: Options, gpus: int) -> Options:
    """Add GPUs to a PBS Professional `select=`, or a Torque `nodes=`: the user's, or `usual`."""
    spec = options["resource_spec"] or usual.format(
        cores=options["cores"], mb=math.ceil(parse_bytes(options["memory"]) / 2**20)
    )
    chunk = re.search(r"\b(select|nodes)=[^,]*", spec)
    if chunk is None:
        return {"resource_spec": f"{spec},ngpus={gpus}"}
    name = "ngpus" if chunk[1] == "select" else "gpus"
    return {"resource_spec": f"{spec[: chunk.end()]}:{name}={gpus}{spec[chunk.end() :]}"}


def _oar(options: Options, gpus: int) -> Options:
    # Cores come with the GPUs, and can only be counted within them.
    nodes, slash, cores = (options["resource_spec"] or "/nodes=1").partition("/core=")
    return {"resource_spec": f"{nodes}/gpu={gpus}{slash}{cores}"}


def _htcondor(options: Options, gpus: int) -> Options:
    return {"job_extra_directives": {**dict(options["job_extra_directives"]), "request_gpus": gpus}}


_SLURM_GPUS = r"(?:--gres[= ]\S*?\bgpu|--gpus(?:-per-(?:node|task))?|(?<!\S)-G)"
DIALECTS = {
    "slurm": Dialect(
        job_class="SLURMJob",
        ask_for_gpus=_slurm,
        own_request=_SLURM_GPUS + r"(?:[=: ]?(?:[\w.-]+:)?(\d+)(?![\w.:-])|(?=[:,\s]|$))",
        clock=(60, 60),
        cancel="scancel",
    ),
    "pbs": Dialect(
        job_class="PBSJob",
        ask_for_gpus=partial(_in_chunk, "select=1:ncpus={cores}:mem={mb}mb"),
        own_request=r"\bn?gpus=(\d+)",
        clock=(1, 60),
        cancel="qdel",
        probe="qstat {}",
        gone="Unknown Job|has finished",
    ),
    "moab": Dialect(
        job_class="MoabJob",
        ask_for_gpus=partial(_in_chunk, "nodes=1:ppn={cores},mem={mb}mb"),
        own_request=r"\bn?gpus=(\d+)",
        clock=(1, 60),
        cancel="canceljob",
        probe="checkjob {}",
        gone="State: (Completed|Removed)|invalid job",
    ),
    "lsf": Dialect(
        job_class="LSFJob",
        ask_for_gpus=partial(_directive, '-gpu "num={gpus}:j_exclusive=yes"'),
        own_request=r"(?<!\S)-gpu\b(?:.*\bnum=(\d+))?",
        clock=(60, 3600),
        cancel="bkill",
        probe="bjobs -noheader -o stat {}",
        gone="DONE|EXIT|is not found",
    ),
    "sge": Dialect(
        job_class="SGEJob",
        ask_for_gpus=partial(_directive, "-l gpu={gpus}"),
        own_request=r"\bgpus?=(\d+)\b",
        clock=(1, 3600),
        cancel="qdel",
        probe="qstat -j {}",
        gone="do not exist",
    ),
    "oar": Dialect(
        job_class="OARJob",
        ask_for_gpus=_oar,
        own_request=r"\bgpu=(\d+)",
        clock=(3600, 3600),
        cancel="oardel",
        probe="oarstat -s -j {}",
        gone="Terminated|Error",
    ),
    "htcondor": Dialect(
        job_class="HTCondorJob",
        ask_for_gpus=_htcondor,
        own_request=r"(?i)\brequest_?gpus=(\d+)",
        clock=(1, 60),
        cancel="condor_rm",
        probe="condor_q {} -af JobStatus",
        gone=r"\A\s*[34]?\s*\Z",
    ),
}
