"""Reads the cgroup's memory limit and its count of kills, to explain why a trial died."""

import functools
import os
from contextlib import suppress
from pathlib import Path


@functools.cache
def own_cgroup() -> Path | None:
    with suppress(OSError):
        return find_cgroup(Path("/proc/self/cgroup").read_text(), Path("/sys/fs/cgroup"))
    return None


def find_cgroup(membership: str, mount: Path) -> Path | None:
    """Find the file that counts kills in our memory cgroup, of version 1 or 2."""
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        if "memory" in controllers.split(","):
            top, name = mount / "memory", "memory.oom_control"
        elif not controllers:
            top, name = mount, "memory.events"
        else:
            continue
        for folder in (top / path.lstrip("/"), top):  # a container sees its own as the top
            if (folder / name).exists():
                return folder / name
    return None


def open_counter() -> int | None:
    with suppress(OSError):
        return os.open(own_cgroup() or "", os.O_RDONLY)
    return None


def read_counter(descriptor: int | None) -> bytes:
    try:
        return b"" if descriptor is None else os.pread(descriptor, 400, 0)
    except OSError:
        return b""


def oom_kills(reading: bytes) -> int | None:
    """Return how many processes the kernel had killed for memory, or None if unknown."""
    with suppress(ValueError):
        words = reading.split()
        return int(words[words.index(b"oom_kill") + 1])
    return None


def limit(counter: Path | None = None) -> int | None:
    """Return the bytes that our cgroup may use, or None if unlimited or unknown."""
    if counter := counter or own_cgroup():
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                size = int(counter.with_name(name).read_text())
                return size if size < 2**60 else None
    return None


def shared_memory() -> str:
    """Describe the shared memory for a message, as in "/dev/shm, 64 MiB"."""
    with suppress(OSError):
        disk = os.statvfs("/dev/shm")
        return f"/dev/shm, {in_words(disk.f_blocks * disk.f_frsize)}"
    return "/dev/shm"


def in_words(size: int) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{size / 2**20:.0f} MiB"
