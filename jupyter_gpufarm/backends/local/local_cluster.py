"""The process of a local cluster: a scheduler and one worker. It keeps to its working folder.

Loopback is open to every user of a machine, and a Dask scheduler runs what it is sent. So it
speaks TLS, with a key that only this user can read.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from pathlib import Path
from typing import Any

import dask.config
from distributed import Scheduler, Security, Worker

from . import salloc
from .grant import Grant

_Running = AsyncIterator[Callable[[], Coroutine[Any, Any, Any]]]  # gives a wait for the end
_TIMEOUT = 10.0
SETTINGS = {
    "distributed.diagnostics.nvml": False,  # Dask's own use of it crashes on a broken driver
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",  # it only watches the loop, 100 times a second
    "distributed.scheduler.worker-ttl": None,  # both sleep when the machine does
}


def security(folder: Path) -> Security:
    return security_from(str(folder / "cert.pem"), str(folder / "key.pem"))


def security_from(cert: str, key: str) -> Security:
    """From paths, or from the texts themselves."""
    files = {
        f"tls_{role}_{kind}": given
        for role in ("client", "scheduler", "worker")
        for kind, given in (("cert", cert), ("key", key))
    }
    return Security(require_encryption=True, tls_ca_file=cert, **files)


async def serve(folder: Path, step: Grant | None) -> None:
    """With `step`, the worker runs under srun and uses that grant."""
    ended = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, ended.set)
    fresh = Security.temporary()
    (folder / "cert.pem").write_text(fresh.tls_ca_file)
    (folder / "key.pem").write_text(fresh.tls_scheduler_key)
    shared: dict[str, Any] = {
        "host": (step and step.server) or "127.0.0.1",
        "protocol": "tls",
        "security": security(folder),
        "dashboard": False,
        "dashboard_address": "127.0.0.1:0",
    }
    async with Scheduler(port=0, **shared) as scheduler:
        if step is None:
            running = _worker_here(scheduler, folder, shared)
        else:
            running = _worker_as_step(scheduler, fresh, step)
        async with running as finished:
            (folder / "address.part").write_text(scheduler.address)
            (folder / "address.part").rename(folder / "address")
            endings = [asyncio.create_task(end) for end in (ended.wait(), finished())]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)


@contextlib.asynccontextmanager
async def _worker_here(scheduler: Scheduler, folder: Path, shared: dict[str, Any]) -> _Running:
    worker = Worker(scheduler.address, memory_limit=0, local_directory=str(folder), **shared)
    async with worker:
        yield worker.finished


@contextlib.asynccontextmanager
async def _worker_as_step(scheduler: Scheduler, keys: Any, step: Grant) -> _Running:
    command, env = salloc.as_step([sys.executable, "-P", "-m", f"{__package__}.local_worker"])
    srun = await asyncio.create_subprocess_exec(*command, env=env, stdin=asyncio.subprocess.PIPE)
    order = {"scheduler": scheduler.address, "gpus": step.gpus, "cores": step.cores}
    order |= {"cert": keys.tls_ca_file, "key": keys.tls_scheduler_key}
    assert srun.stdin is not None
    srun.stdin.write(json.dumps(order).encode() + b"\n")
    srun.stdin.close()
    try:
        while not scheduler.workers:
            if srun.returncode is not None:
                os._exit(1)  # so that the last line of the log is srun's or the worker's
            await asyncio.sleep(0.05)
        yield srun.wait
    finally:
        await scheduler.close()  # which tells the worker to close
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(srun.wait(), _TIMEOUT)
        if srun.returncode is None:
            srun.terminate()


if __name__ == "__main__":
    with dask.config.set(SETTINGS):
        asyncio.run(serve(Path.cwd(), Grant(**json.loads(sys.argv[1])) if sys.argv[1:] else None))
    shutil.rmtree(Path.cwd(), ignore_errors=True)
