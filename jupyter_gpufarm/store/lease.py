"""The lease that makes one server the owner of a home.

Each owner has an epoch, and holds that epoch's lock for life. On its own host a free lock
proves that it is dead. Locks may not reach other hosts, and a stalled process keeps its own,
so the owner also shows life by touching its file. Whoever takes over writes a higher epoch,
which the old owner looks for before every write.

Clocks jump, and differ between hosts. So the age of that file only raises a suspicion: an owner
is replaced once it has also been seen to miss a beat.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import socket
import time
from pathlib import Path
from typing import NamedTuple

import filelock

from ..errors import Conflict
from ..owner import STALE_AFTER, Owner, owner_file, read_owner
from .durable_writes import replace_text

BEAT = STALE_AFTER / 12
_WATCH, _GLANCE = 1.5 * BEAT, 0.1
_RESERVE = 64 << 10


class LeaseLost(Conflict):
    """This server must write nothing more."""

    def __init__(self) -> None:
        super().__init__("Another server has taken over these sweeps. Try again.")


class Lease:
    """This server's ownership of a home. The farm calls `check` before each write."""

    def __init__(self, home: Path, owner: Owner, lock: filelock.BaseFileLock) -> None:
        self.owner = owner
        self._home = home
        self._lock = lock
        self._claim = owner_file(home).with_name(f"epoch.{owner.epoch}")

    @classmethod
    def acquire(cls, home: Path, me: Owner) -> Lease | None:
        """Become the owner, unless there is a living one. It may block as `is_held` does."""
        folder = owner_file(home).parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        seen = _last_beat(home)
        if cls.is_held(home):
            return None
        with filelock.FileLock(folder / "claim.lock", timeout=10):
            if _last_beat(home) not in (seen, None):  # it woke, or another server was quicker
                return None
            # Room is kept for the next owner's file: sweeps in a full home need one to be deleted.
            (reserve := folder / "reserve").unlink(missing_ok=True)
            owner = read_owner(home)
            claims = [int(path.suffix[1:]) for path in folder.glob("epoch.*")]
            epoch = max([owner.epoch if owner else 0, *claims]) + 1
            try:
                # Exclusive creation also works between hosts that share no locks.
                (folder / f"epoch.{epoch}").touch(exist_ok=False)
            except FileExistsError:
                return None
            lock = _epoch_lock(home, epoch)
            lock.acquire(blocking=False)
            lease = cls(home, dataclasses.replace(me, epoch=epoch), lock)
            replace_text(owner_file(home), lease.owner.to_json(), 0o600)
            for old in claims:
                (folder / f"epoch.{old}").unlink(missing_ok=True)
                (folder / f"life-{old}.lock").unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                reserve.write_bytes(os.urandom(_RESERVE))  # zeros would be compressed away
            return lease

    @staticmethod
    def is_held(home: Path) -> bool:
        """Say whether the home has a living owner. In doubt, wait for its next beat."""
        first, deadline = _last_beat(home), time.monotonic() + _WATCH
        while (beat := _last_beat(home)) and not _is_dead(home, beat.owner):
            if beat != first or abs(time.time() - beat.at) <= STALE_AFTER:
                return True
            if time.monotonic() > deadline:
                break
            time.sleep(_GLANCE)
        return False

    @property
    def epoch(self) -> int:
        return self.owner.epoch

    def check(self) -> None:
        """Raise unless this server is still the owner."""
        try:
            # Opening asks an NFS server; a stat may be answered from a cache.
            os.close(os.open(self._claim, os.O_RDONLY))
        except FileNotFoundError:
            raise LeaseLost from None

    def beat(self) -> None:
        self.check()
        os.utime(owner_file(self._home))

    def release(self) -> None:
        with contextlib.suppress(LeaseLost, OSError):
            self.check()
            owner_file(self._home).unlink()
        self._lock.release()


class _Beat(NamedTuple):
    owner: Owner
    at: float


def _last_beat(home: Path) -> _Beat | None:
    owner = read_owner(home)  # opening the file also renews what NFS has cached of its time
    try:
        return None if owner is None else _Beat(owner, owner_file(home).stat().st_mtime)
    except FileNotFoundError:
        return None


def _is_dead(home: Path, owner: Owner) -> bool:
    """Say whether the owner's lock proves that it is dead."""
    if owner.host != socket.gethostname():
        return False
    try:
        with _epoch_lock(home, owner.epoch).acquire(blocking=False):
            return True
    except filelock.Timeout:
        return False


def _epoch_lock(home: Path, epoch: int) -> filelock.BaseFileLock:
    return filelock.FileLock(owner_file(home).with_name(f"life-{epoch}.lock"), thread_local=False)
