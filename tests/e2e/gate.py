"""Holding trials until a test lets them go. Trials import this, so it stays light."""

import functools
import os
import time
from pathlib import Path


def _hold(folder, key=""):
    open(f"{folder}/{os.getpid()}.pid", "w").close()
    while not (os.path.exists(f"{folder}/open") or os.path.exists(f"{folder}/open{key}")):
        time.sleep(0.1)


class Gate:
    """A folder that the workers can see. Trials call `hold(key)`."""

    def __init__(self, folder: Path):
        folder.mkdir()
        self.folder = folder
        self.hold = functools.partial(_hold, str(folder))

    def open(self, key=""):
        (self.folder / f"open{key}").touch()

    def pids(self):
        """Of every process that has come to the gate."""
        return [int(path.stem) for path in self.folder.glob("*.pid")]

    def until(self, count):
        deadline = time.monotonic() + 90
        while len(self.pids()) < count:
            assert time.monotonic() < deadline, f"{len(self.pids())} of {count} trials came"
            time.sleep(0.1)
