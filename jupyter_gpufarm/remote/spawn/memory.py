"""Reads how much memory our cgroups may use and do use, and how often the kernel killed for it."""

import functools
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# The lines of `memory.stat` that the kernel can't drop when memory is short. Shared memory is in
# the first two. The page cache is in none: it fills any limit, and is given up on demand.
_HELD = ("active_anon", "inactive_anon", "unevictable")
_HELD_BY_KERNEL = ("slab_unreclaimable", "pagetables", "kernel_stack", "sock")
_MEMINFO = Path("/proc/meminfo")


class Usage(NamedTuple):
    """A cgroup's memory at one moment, in bytes."""

    limit: int
    used: int  # without what the kernel can reclaim
    room: int  # until the kernel kills, with the swap space that the cgroup may still use


class Cgroup(NamedTuple):
    """The folder of a memory cgroup, of version 1 or 2."""

    folder: Path

    def limit(self) -> int | None:
        return self._bytes("memory.max") or self._bytes("memory.limit_in_bytes")

    def usage(self) -> Usage | None:
        """Return None if it has no limit, or can't be read."""
        limit, stat = self.limit(), _figures(self.folder / "memory.stat")
        if limit is None or not stat:
            return None
        # In version 1, only the totals include the cgroups below this one.
        used = sum(stat.get(f"total_{n}", stat.get(n, 0)) for n in (*_HELD, *_HELD_BY_KERNEL))
        swap = _figures(_MEMINFO).get("SwapFree", 0)
        if swap and (most := self._bytes("memory.swap.max")) is not None:
            swap = min(swap, most - (self._bytes("memory.swap.current") or 0))
        elif swap and (both := self._bytes("memory.memsw.limit_in_bytes")) is not None:
            swap = min(swap, both - limit - stat.get("total_swap", 0))
        return Usage(limit, used, limit - used + swap)

    def _bytes(self, name: str) -> int | None:
        with suppress(OSError, ValueError):  # no limit is "max", or in version 1 a huge number
            size = int((self.folder / name).read_bytes())
            return size if size < 2**60 else None
        return None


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


def limited_cgroups(counter: Path | None = None) -> list[Cgroup]:
    """List the cgroups around us that have a limit. Slurm sets it on the job, some levels up."""
    if (counter := counter or own_cgroup()) is None:
        return []
    around = [Cgroup(folder) for folder in counter.parents if (folder / counter.name).exists()]
    return [cgroup for cgroup in around if cgroup.limit()]


def limit(counter: Path | None = None) -> int | None:
    """Return the bytes that we may use, or None if unlimited or unknown."""
    return min(filter(None, map(Cgroup.limit, limited_cgroups(counter))), default=None)


def held_by(pid: int) -> int:
    """Return the bytes that a process holds, without its mapped files.

    Pages that it shares, as a DataLoader's workers do, count in part. Before Linux 5.3 they count
    in full.
    """
    for name, prefix in (("smaps_rollup", "Pss_"), ("status", "Rss")):
        found = _figures(Path(f"/proc/{pid}/{name}"))
        if f"{prefix}Anon" in found:
            return found[f"{prefix}Anon"] + found.get(f"{prefix}Shmem", 0)
    return 0


def _figures(path: Path) -> dict[str, int]:
    """Read a file with lines such as `sock 4096` or `SwapFree: 4 kB`, as bytes by name."""
    try:
        rows = map(str.split, path.read_text(errors="replace").splitlines())
    except OSError:
        return {}
    return {
        row[0].rstrip(":"): int(row[1]) * (1024 if row[-1] == "kB" else 1)
        for row in rows
        if len(row) > 1 and row[1].isdecimal()
    }


def shared_memory() -> str:
    """Describe the shared memory for a message, as in "/dev/shm, 64 MiB"."""
    with suppress(OSError):
        disk = os.statvfs("/dev/shm")
        return f"/dev/shm, {in_words(disk.f_blocks * disk.f_frsize)}"
    return "/dev/shm"


def in_words(size: int) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{size / 2**20:.0f} MiB"
