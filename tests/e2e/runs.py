"""A list of every real run of a trial, which the trials keep. They import this, so it is light."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

import jupyter_gpufarm as gf

SPOILT = "the weights came back wrong"  # none of CUDA's words: only the pattern blames the GPU


def _begin(folder):
    trial, device = gf.trial(), os.environ["CUDA_VISIBLE_DEVICES"]
    fails = os.path.exists(f"{folder}/{device}.spoilt")
    with open(f"{folder}/runs.txt", "a") as file:
        file.write(f"{trial.id} {trial.attempt} {os.getpid()} {device} {int(fails)}\n")
    if fails:
        raise RuntimeError(SPOILT)


class Run(NamedTuple):
    trial: str
    attempt: int
    pid: int
    device: str
    spoilt: bool


class Runs:
    """A folder that the workers can see. Trials call `begin()`, which fails on a spoilt GPU."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "runs.txt").touch()
        self.folder = folder
        self.begin = functools.partial(_begin, str(folder))
        self._known, self._offset = [], 0

    def all(self) -> list[Run]:
        """The runs so far, in the order in which they began."""
        with open(self.folder / "runs.txt", "rb") as file:
            file.seek(self._offset)
            for line in file.read().split(b"\n")[:-1]:
                trial, attempt, pid, device, spoilt = line.decode().split()
                self._known.append(Run(trial, int(attempt), int(pid), device, spoilt == "1"))
                self._offset += len(line) + 1
        return list(self._known)

    def spoil(self, device: str):
        (self.folder / f"{device}.spoilt").touch()

    def mend(self, device: str):
        (self.folder / f"{device}.spoilt").unlink()

    def any_spoilt(self) -> bool:
        return any(self.folder.glob("*.spoilt"))
