"""An advisory lock on one GPU, which agents take to keep other users of a machine off it.

It is a read lock on one byte of the folder /dev/shm, at an offset that names the device and its
holder. Any user can take one and see the others, none can block them, no file is made, and the
kernel drops it when its process dies. A taker locks its byte and then looks for rivals, so if two
try at the same moment, at least one sees the other.

Other versions of this package on the machine rely on the same offsets.
"""

import contextlib
import fcntl
import hashlib
import os
import random
import struct
import time

_PLACE = "/dev/shm"
_FLOCK = struct.Struct("hhqqi4x")  # type, whence, start, length, pid
_SPAN = 1 << 32  # a device has one span for tenants, and the next for their user ids
_TRIES = 5


class GpuLock:
    """Locks with the same `tenant` share the device. Where locks don't work, all succeed."""

    def __init__(self, device: str, tenant: str) -> None:
        self.held = False
        self._start = _number(device, 29) * 2 * _SPAN
        self._byte = self._start + _number(tenant, 32)
        self._users = self._start + _SPAN
        self._descriptor = -1
        with contextlib.suppress(OSError):
            self._descriptor = os.open(_PLACE, os.O_RDONLY)

    def take(self) -> bool:
        for _ in range(_TRIES):
            if self.held or self.rival() is not None:
                break
            self._ask(fcntl.F_OFD_SETLK, fcntl.F_RDLCK, self._users + os.getuid(), 1)
            self._ask(fcntl.F_OFD_SETLK, fcntl.F_RDLCK, self._byte, 1)
            self.held = self.rival() is None
            if not self.held:  # the rival may back off too, so try again after a random pause
                self.release()
                time.sleep(random.uniform(0, 0.01))
        return self.held

    def release(self) -> None:
        self._ask(fcntl.F_OFD_SETLK, fcntl.F_UNLCK, self._start, 2 * _SPAN)
        self.held = False

    def rival(self) -> int | None:
        """Return the user id of another tenant that holds the device, or None."""
        spans = (self._start, self._byte), (self._byte + 1, self._users)
        if all(self._locked(*span) is None for span in spans):
            return None
        byte = self._locked(self._users, self._users + _SPAN)
        return None if byte is None else byte - self._users

    def held_by_sibling(self) -> bool:
        return self._locked(self._byte, self._byte + 1) is not None

    def _locked(self, start: int, end: int) -> int | None:
        """Return a byte in this range that someone else has locked, or None."""
        if start == end:  # a length of 0 would mean all that follows
            return None
        kind, byte = self._ask(fcntl.F_OFD_GETLK, fcntl.F_WRLCK, start, end - start)
        return None if kind == fcntl.F_UNLCK else byte

    def _ask(self, command: int, kind: int, start: int, length: int) -> tuple[int, int]:
        try:
            answer = fcntl.fcntl(self._descriptor, command, _FLOCK.pack(kind, 0, start, length, 0))
        except (OSError, ValueError):
            return fcntl.F_UNLCK, start
        kind, _, start, _, _ = _FLOCK.unpack(answer)
        return kind, start


def _number(name: str, bits: int) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) >> (32 - bits)
