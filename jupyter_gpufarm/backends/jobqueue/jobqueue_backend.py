"""Clusters whose workers are batch jobs, as the server sees them."""

import asyncio
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from ...errors import InvalidSweep
from ...owner import home_path
from ...spec.api.checkup_models import Check, passed
from ...spec.profile import Profile
from .. import detached
from ..base import Backend, BackendError, ClusterGone, Endpoint, Handle
from . import job_environment
from .batch_commands import Commands
from .cluster_folder import ClusterFolder, tail

_HEARTBEAT_TIMEOUT = 120.0  # after which a scheduler on another login node is taken for dead
_CHECK_TIMEOUT = 60.0
_CONNECT = """\
from distributed import Client, Security

cert, key = {cert!r}, {key!r}
security = Security(require_encryption=True, tls_ca_file=cert, tls_client_cert=cert, tls_client_key=key)
client = Client({address!r}, security=security)
client"""  # noqa: E501


class JobqueueBackend(Backend):
    """Runs workers as batch jobs. The scheduler submits as many as the relay asks for."""

    check_name = "batch system"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._env = job_environment.for_jobs(os.environ, profile.options)

    async def resolve(self) -> Profile:
        gpus = await self._ask("gpus")
        return self._profile.model_copy(update={"gpus_per_worker": gpus} if gpus else {})

    async def options(self) -> list[dict[str, Any]]:
        return list(await self._ask("form"))

    async def submit(self) -> Handle:
        parent = _shared_folder(self._profile)
        try:
            folder = await asyncio.to_thread(ClusterFolder.create, parent)
        except OSError as error:
            raise self._profile.refusal(
                f"cannot make a folder for its jobs in {parent}: {error.strerror}. Set the option "
                "shared_temp_directory to a folder that compute nodes share.",
            ) from None
        folder.profile.write_text(self._profile.model_dump_json())
        command = [f"{__package__}.batch_cluster", str(folder.path)]
        process = detached.start(command, folder.log, self._env)
        where = {"host": socket.gethostname(), "pid": process.pid, "created": time.time()}
        return {"id": folder.id, "folder": str(folder.path), **where}

    async def locate(self, handle: Handle) -> Endpoint | None:
        folder = ClusterFolder(Path(handle["folder"]))
        if not _is_alive(handle) or folder.stop.exists():
            last = tail(folder.log).rpartition("\n")[2]
            raise ClusterGone(f"The scheduler on {handle['host']} has ended. {last}".strip())
        if not folder.address.exists():
            return None
        from ..dask_process import security

        address = folder.address.read_text()
        connect = _CONNECT.format(cert=str(folder.cert), key=str(folder.key), address=address)
        return Endpoint(address, security(folder.path).get_connection_args("client"), None, connect)

    async def stop(self, handle: Handle) -> None:
        """Stop the scheduler, and cancel its jobs too: if it was killed, it could not."""
        folder = ClusterFolder(Path(handle["folder"]))
        with contextlib.suppress(OSError):
            folder.retire()
        await detached.stop(lambda: _process(handle))
        commands = Commands(self._profile.backend, folder.id, self._env)
        await commands.cancel_all(folder.recorded())
        if _is_alive(handle):
            raise BackendError(f"Waiting for the scheduler on {handle['host']} to end.")

    def _resolved(self, found: Profile, devices: str) -> Check:
        text = f"Its commands are here, and the options make a job of {devices}."
        return passed(self.check_name, text)

    async def _ask(self, question: str) -> Any:
        try:
            done = await asyncio.to_thread(
                subprocess.run,
                [sys.executable, "-P", "-m", f"{__package__}.profile_check", question],
                input=self._profile.model_dump_json().encode(),
                env=self._env,
                capture_output=True,
                timeout=_CHECK_TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            text = f"The profile's check took over {_CHECK_TIMEOUT:.0f} s. Try again."
            raise BackendError(text) from None
        if done.returncode:
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise BackendError(f"Profile '{self._profile.name}' could not be checked: {last}")
        said = json.loads(done.stdout.splitlines()[-1])
        if "refusal" in said:
            raise InvalidSweep(said["refusal"], "profile")
        return said["answer"]


def _shared_folder(profile: Profile) -> Path:
    import dask.config

    section = profile.options.get("config_name") or profile.backend
    configured = dask.config.get(f"jobqueue.{section}.shared-temp-directory", None)
    if shared := profile.options.get("shared_temp_directory") or configured:
        if unset := re.search(r"\$\{?([A-Za-z_]\w*)", shared := os.path.expandvars(shared)):
            raise profile.refusal(
                f"has shared_temp_directory={shared!r}, but {unset[1]} is not set where the "
                "server runs. Set it, or write the path out.",
            )
        return Path(shared).expanduser().resolve()
    return home_path() / ".farm" / "jobs"


def _process(handle: Handle) -> psutil.Process | None:
    """Find the scheduler's process, if it lives on this host."""
    with contextlib.suppress(psutil.Error):
        if handle["host"] == socket.gethostname():
            process = psutil.Process(handle["pid"])
            if process.cwd().removesuffix(" (deleted)") == handle["folder"]:
                return process
    return None


def _is_alive(handle: Handle) -> bool:
    if handle["host"] == socket.gethostname():
        return _process(handle) is not None
    seen: float = handle["created"]
    with contextlib.suppress(OSError):
        seen = ClusterFolder(Path(handle["folder"])).address.stat().st_mtime
    return time.time() - seen < _HEARTBEAT_TIMEOUT
