"""The agent's last resort, for a trial whose supervisor and template were both killed."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress

from ..job import AttemptFolder
from . import process_tree


def kill_all(supervisor: int, folder: AttemptFolder) -> None:
    """Return once no process bears a mark of this attempt. Blocks."""
    while pids := [
        process.pid
        for process in process_tree.everyone()
        if process.alive and (process.session == supervisor or _marked(process.pid, folder))
    ]:
        process_tree.send(
            [*pids, *(pid for root in pids for pid in process_tree.descendants(root))],
            signal.SIGKILL,
        )
        time.sleep(0.02)


def _marked(pid: int, folder: AttemptFolder) -> bool:
    """A forked child keeps our standard output, and a new program our variables."""
    with suppress(OSError):
        if os.readlink(f"/proc/{pid}/fd/1") == os.path.realpath(folder.log):
            return True
        with open(f"/proc/{pid}/environ", "rb") as file:
            return b"GPUFARM_REPORTS=" + bytes(folder.reports) in file.read().split(b"\0")
    return False
