"""Starting the process of a cluster, so that trials outlive the server as on a gateway."""

from __future__ import annotations

import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil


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
    process.create_time()  # which it remembers, should the child end at once
    threading.Thread(target=child.wait, daemon=True).start()
    return process
