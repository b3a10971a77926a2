"""Checks and unpacks the files that captured objects read lazily, and tells where each one is."""

import fcntl
import hashlib
import os
import shutil
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..job import Pause, Refusal

ARCHIVE = "data/archive"  # the payload that holds the small files
LARGEST_HASHED = 1 << 18

_CHANGES = {"os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree"}

_places: dict[tuple[str, str], str] = {}


def locate(path: str, part: str) -> str:
    """Give the place on this worker of `path`, of which the object reads the subfolder `part`."""
    return _places[path, part]


def prepare(plan: Mapping[str, Any], payload: Mapping[str, str], work: str) -> None:
    """Check the data that was not shipped, and unpack the rest. `capture.data` makes `plan`."""
    for check in plan["checks"]:
        if problem := _difference(check):
            raise Pause(f"The code reads {check['path']}, but {problem}. {check['advice']}")
    copy = _unpack(plan["shipped"], payload) if plan["shipped"] else ""
    roots = {"worker": copy, "trial": work, "original": "/"}
    for key, (root, name) in plan["places"].items():
        _places[key] = os.path.normpath(os.path.join(roots[root], name))
    if plan["writable"]:
        _forbid_writing(copy)


def sha256_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _difference(check: Mapping[str, Any]) -> str | None:
    """Say how the files on this worker differ from those at launch, if they do."""
    try:
        found = os.stat(check["root"])
    except OSError:
        return "this worker cannot see it"
    if found.st_ino == check["inode"]:  # the very same store, which trials may have written to
        return None
    for name, size, modified, sha256 in check["sample"]:
        try:
            found = os.stat(name)
            if check["written"] or (found.st_size, found.st_mtime_ns) == (size, modified):
                continue
            if found.st_size != size or (sha256 and sha256_of(name) != sha256):
                return f"{name} on this worker is not what it was at the launch"
            if not sha256 and found.st_mtime_ns != modified // 10**9 * 10**9:  # as tar keeps it
                return f"{name} on this worker has another modification time than at the launch"
        except OSError:
            return f"this worker cannot see {name}"
    return None


def _unpack(shipped: Mapping[str, Any], payload: Mapping[str, str]) -> str:
    """Build the worker's one copy, beside the blobs. Each file has its full path below it."""
    archive = Path(payload[ARCHIVE])  # the agent deletes the copy along with this blob
    copy = archive.with_name(f"data-cache-{shipped['digest'][:16]}-{archive.name}")
    if copy.exists():
        return str(copy)
    draft = copy.with_suffix(".part")
    try:
        with open(copy.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not copy.exists():
                shutil.rmtree(draft, ignore_errors=True)  # left by a trial that was killed
                _fill(draft, shipped, payload)
                draft.rename(copy)
    except OSError as error:
        raise Pause(
            f"The captured data cannot be unpacked on the worker: {error.strerror}. "
            "Use workers with a larger disk, or put the data in a bucket."
        ) from None
    return str(copy)


def _fill(folder: Path, shipped: Mapping[str, Any], payload: Mapping[str, str]) -> None:
    for name in shipped["folders"]:
        (folder / name).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(payload[ARCHIVE]) as archive:
        for name in archive.namelist():
            os.chmod(archive.extract(name, folder), 0o400)
    for name, blob in shipped["large"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(payload[blob], folder / name)


def _forbid_writing(copy: str) -> None:
    """Fail a write to the copy: it would be lost, and would change what other trials read.

    File modes are not enough, since root ignores them and Zarr replaces files by renaming.
    """

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            for path in map(str, arguments[:2]):
                if path.startswith(copy):
                    raise Refusal(
                        f"The trial writes to {path.removeprefix(copy)}, but it has only a "
                        "read-only copy of that store. Write to a new store in the working "
                        "folder, which comes back as an output. Or, if workers share this disk, "
                        "name the store in exclude=, and trials will use the original."
                    )

    sys.addaudithook(refuse)
