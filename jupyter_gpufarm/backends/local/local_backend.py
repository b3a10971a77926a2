"""A cluster on this machine: one detached process, whose one worker has all the devices."""

import asyncio
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import psutil

from ...errors import InvalidSweep
from ...owner import NOTIFY_VARIABLE, home_path
from ...remote.gpu.occupants import TENANT
from ...spec.api.checkup_models import Check, doubtful
from ...spec.profile import Profile
from .. import detached
from ..base import Backend, BackendError, ClusterGone, Endpoint, Handle
from . import salloc
from .grant import Grant

_MOST_CPU_SLOTS = 8
_TIMEOUT = 15.0


class LocalBackend(Backend):
    """Runs trials on this machine. The one worker starts and ends with the cluster."""

    check_name = "this machine"

    async def resolve(self) -> Profile:
        profile = self._profile
        grant = await self._grant()
        if grant.gpus:
            return profile.model_copy(update={"gpus_per_worker": len(grant.gpus)})
        if profile.gpus_per_worker and not profile.cpu_slots:
            lack = _why_no_gpus()
            raise profile.refusal(f"asks for GPUs, and {lack}, or give the profile `cpu_slots`.")
        from dask.system import CPU_COUNT

        slots = profile.cpu_slots or min(grant.cores or CPU_COUNT, _MOST_CPU_SLOTS)
        return profile.model_copy(update={"cpu_slots": slots})

    async def submit(self) -> Handle:
        grant, env = await self._grant(), dict(os.environ)
        env.pop(NOTIFY_VARIABLE, None)
        if self._profile.kind == "gpu":
            env["CUDA_VISIBLE_DEVICES"] = ",".join(grant.gpus)
            env[TENANT] = f"{os.getuid()}:{home_path()}"
        step = [json.dumps(asdict(grant))] if salloc.job() else []
        folder = Path(tempfile.mkdtemp(prefix="gpufarm-local-"))
        process = detached.start([f"{__package__}.local_cluster", *step], folder / "log", env)
        return {
            "id": folder.name.removeprefix("gpufarm-"),
            "folder": str(folder),
            "host": socket.gethostname(),
            "pid": process.pid,
            "born": _start_time(process),
        }

    async def locate(self, handle: Handle) -> Endpoint | None:
        folder = Path(handle["folder"])
        if _process(handle) is None:
            last = ""
            with contextlib.suppress(OSError, IndexError):
                last = (folder / "log").read_text(errors="replace").strip().splitlines()[-1]
            raise ClusterGone(f"The Dask process on this machine has ended. {last}".strip())
        if not (folder / "address").exists():
            return None
        from ..dask_process import security

        return Endpoint(
            (folder / "address").read_text(), security(folder).get_connection_args("client")
        )

    async def stop(self, handle: Handle) -> None:
        await detached.stop(lambda: _process(handle))
        if handle["host"] == socket.gethostname():
            await asyncio.to_thread(shutil.rmtree, handle["folder"], ignore_errors=True)

    def _resolved(self, found: Profile, devices: str) -> Check:
        if found.kind == self._profile.kind:
            return super()._resolved(found, devices)
        fix = "If it has one, check nvidia-smi and CUDA_VISIBLE_DEVICES where the server starts."
        return doubtful(self.check_name, f"No GPU was found, so trials run on {devices}.", fix)

    async def _grant(self) -> Grant:
        profile = self._profile
        if profile.kind == "cpu":
            return replace(await _ask_for_grant(None), gpus=[]) if salloc.job() else Grant([])
        grant = await _ask_for_grant(profile.devices)
        if grant.problem:
            raise profile.refusal(
                f"lists the devices {profile.devices}, but {grant.problem}. Change `devices`; "
                "`nvidia-smi -L` shows what there is.",
            )
        return grant


def _start_time(process: psutil.Process) -> float:
    """Give its start time since boot, which setting the clock does not change."""
    return process.create_time() - psutil.boot_time()


def _process(handle: Handle) -> psutil.Process | None:
    """Find the cluster's process if it lives, and never another that has its pid by now."""
    with contextlib.suppress(psutil.Error):
        if handle["host"] == socket.gethostname():
            process = psutil.Process(handle["pid"])
            same = abs(_start_time(process) - handle["born"]) < 2
            if same and process.cwd() == str(Path(handle["folder"]).resolve()):
                return process
    return None


def _why_no_gpus() -> str:
    if job := os.environ.get("SLURM_JOB_ID") or os.environ.get("LSB_JOBID"):
        return f"job {job} was granted none. Ask the batch system for GPUs"
    return "this machine shows none. Check nvidia-smi and CUDA_VISIBLE_DEVICES"


async def _ask_for_grant(devices: list[int | str] | None) -> Grant:
    command, env = [sys.executable, "-P", "-m", Grant.__module__, json.dumps(devices)], None
    if job := salloc.job():
        command, env = await asyncio.to_thread(salloc.as_step, command)
    limit = _TIMEOUT * (2 if job else 1)
    try:
        done = await asyncio.to_thread(
            subprocess.run, command, input=b"", capture_output=True, env=env, timeout=limit
        )
    except (OSError, subprocess.SubprocessError) as error:
        why = "it took too long" if isinstance(error, subprocess.TimeoutExpired) else str(error)
    else:
        if not done.returncode:
            lines = done.stdout.splitlines()  # a site's prologue and epilogue may print too
            return Grant(**json.loads(next(line for line in lines if line.startswith(b'{"gpus'))))
        why = " ".join(done.stderr.decode(errors="replace").strip().splitlines()[-2:])
    if job:
        raise InvalidSweep(
            f"srun could not run {sys.executable} in Slurm job {job} ({why}). If that allocation "
            "has ended, start again from a new one, or from a shell without SLURM_JOB_ID.",
            "profile",
        )
    raise BackendError(
        f"This machine's GPUs could not be listed ({why}). Check that nvidia-smi answers."
    )
