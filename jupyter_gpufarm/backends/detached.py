"""Starts and stops the process of a local or batch cluster.

The process is detached, so that trials outlive the server as they do on a gateway.
"""

import asyncio
import contextlib
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

_TIMEOUT = 15.0


def start(command: Sequence[str], log: Path, env: Mapping[str, str]) -> psutil.Process:
    """Run a module with its arguments, in the folder of `log`."""
    with log.open("wb") as file:
        child = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=log.parent,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    process = psutil.Process(child.pid)
    process.create_time()  # psutil caches this, in case the child ends at once
    threading.Thread(target=child.wait, daemon=True).start()
    return process


async def stop(find: Callable[[], psutil.Process | None]) -> None:
    """End the process that `find` gives for as long as it lives. Kill it if it takes too long."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if process := find():
            process.terminate()
            deadline = time.monotonic() + _TIMEOUT
            while find():
                if time.monotonic() > deadline:
                    process.kill()
                await asyncio.sleep(0.05)
