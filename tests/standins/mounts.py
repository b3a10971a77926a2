"""Run a command in a mount namespace in which some folders look empty, as they do to a pod.

The stand-in gateway starts its schedulers and workers this way. Root needs only the mount
namespace. Any other user gets a user namespace too, and keeps their own id in it.
"""

import ctypes
import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000


def hiding(hidden: Iterable[Path], visible: Iterable[Path]) -> list[str]:
    """The words to put before a command, so that it sees nothing in `hidden` but `visible`."""
    folders = {str(folder.resolve()): False for folder in hidden if folder.resolve() != Path("/")}
    folders |= {str(folder.resolve()): True for folder in visible}
    return [sys.executable, "-I", "-S", __file__, json.dumps(folders)]


@functools.cache
def why_unavailable() -> str | None:
    """The reason why this machine allows no such namespace, or None if it does."""
    probe = subprocess.run([*hiding([Path(__file__).parent], []), "true"], capture_output=True)
    return probe.stderr.decode().strip().splitlines()[-1] if probe.returncode else None


def small_disk(folder: Path, size: int) -> None:
    """Put a disk of `size` bytes at `folder`, for this process and its children alone.

    Call it before any thread has started.
    """
    _enter_namespace()
    _mount("tmpfs", folder, "tmpfs", 0, b"size=%d" % size)


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str, target: str | Path, kind: str, flags: int, options: bytes = b"") -> None:
    _call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options or None)


def _enter_namespace() -> None:
    user, group = os.getuid(), os.getgid()
    try:
        _call("unshare", _CLONE_NEWNS)
    except PermissionError:
        _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _mount("none", "/", "", _MS_REC | _MS_PRIVATE)  # or the rest of the machine would see ours


def _arrange(folders: dict[Path, bool]) -> None:
    """Cover each hidden folder with an empty one, and put the visible ones back inside."""
    opened = {folder: os.open(folder, os.O_PATH) for folder in folders if folder.is_dir()}
    for folder in sorted(opened):  # a folder comes before those inside it
        is_covered = not next((folders[up] for up in folder.parents if up in opened), True)
        if folders[folder] and is_covered:
            folder.mkdir(parents=True, exist_ok=True)
            _mount(f"/proc/self/fd/{opened[folder]}", folder, "", _MS_BIND | _MS_REC)
        elif not folders[folder] and not is_covered:
            _mount("tmpfs", folder, "tmpfs", 0)


if __name__ == "__main__":
    working_folder = os.getcwd()
    _enter_namespace()
    _arrange({Path(folder): visible for folder, visible in json.loads(sys.argv[1]).items()})
    # The old working folder would lead to the hidden files through "..".
    os.chdir(working_folder if os.path.isdir(working_folder) else "/")
    os.execvp(sys.argv[2], sys.argv[2:])
