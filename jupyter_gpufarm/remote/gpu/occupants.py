"""Finds other people's processes on a GPU, so that the agent can leave that GPU alone."""

import contextlib
import os
import pwd
from dataclasses import dataclass
from typing import Any

import psutil

from . import nvml
from .devices import Device

# Set in the workers of the local backend, and the same for all of one GPUFARM_HOME.
TENANT = "GPUFARM_TENANT"

_DESKTOPS = ("Xorg", "Xwayland", "Xvnc", "gnome-", "kwin", "plasmashell", "dcvagent", "nxnode")
_MPS_SERVER = "nvidia-cuda-mps"
_SMALL = 512 << 20


@dataclass(frozen=True)
class Occupant:
    """A process that computes on a GPU, described for messages."""

    pid: int
    user: str | None = None  # None if we see no such process, as with a host's pid in a container
    program: str | None = None

    def __str__(self) -> str:
        if self.user is None:
            return f"an unknown process (pid {self.pid})"
        return f"{self.user} ({self.program}, pid {self.pid})"


def occupants(device: Device, tenant: str) -> list[Occupant]:
    """List a GPU's processes, except the desktop's and `tenant`'s own. Blocks, and never raises."""
    call = nvml.Calls()
    handle = nvml.handle(device.visible, call)
    computing = None if handle is None else nvml.processes(handle, "Compute", call)
    if not computing:
        return []
    clients = nvml.processes(handle, "MPSCompute", call)
    drawing = {process.pid for process in nvml.processes(handle, "Graphics", call) or ()}
    found = []
    for pid, process in {each.pid: each for each in [*computing, *(clients or ())]}.items():
        occupant = _identify(pid, tenant)
        if occupant is None or _is_display(occupant, process, pid in drawing):
            continue
        # The MPS server stays when it has no work, so its clients count where they can be listed.
        if clients is None or not (occupant.program or "").startswith(_MPS_SERVER):
            found.append(occupant)
    return found


def user_name(uid: int) -> str:
    if uid == os.getuid():
        return "you"
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"


def _identify(pid: int, tenant: str) -> Occupant | None:
    try:
        process = psutil.Process(pid)
        uid, program = process.uids().real, process.name()
        if uid == os.getuid():
            if any(_is_worker(parent, tenant) for parent in process.parents()):
                return None
            if any("ipykernel" in word for word in process.cmdline()):
                program = "a notebook's kernel"
    except (psutil.Error, ValueError, OverflowError):
        return Occupant(pid)
    return Occupant(pid, user_name(uid), program)


def _is_worker(process: psutil.Process, tenant: str) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.environ().get(TENANT) == tenant
    return False


def _is_display(occupant: Occupant, process: Any, draws: bool) -> bool:
    """Say whether a process only serves the desktop, as a browser does.

    A simulator also both draws and computes, but it uses much memory, or is Python.
    """
    program = occupant.program or ""
    if program.startswith(_DESKTOPS):
        return True
    is_python = program.startswith(("python", "a notebook"))
    return draws and not is_python and (process.usedGpuMemory or 0) < _SMALL
