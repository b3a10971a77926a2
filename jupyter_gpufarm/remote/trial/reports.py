"""Writes a trial's `reports` file, for `gf.report` and for the metrics that we find ourselves."""

from __future__ import annotations

import _thread
import fcntl
import json
import os
import time
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import Any

from .. import values
from . import figures, scalars, thinning

CODE = "code"
_as_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode

latest: dict[str, Any] = {}  # the last value that this process reported under each name, encoded
restarted: set[str] = set()  # the names whose steps have gone backwards
_steps: dict[str, int] = {}


def add(step: Any, metrics: Mapping[str, Any]) -> None:
    """Check a report, and store it if this process belongs to a trial."""
    encoded, pictures = {}, {}
    for name, value in metrics.items():
        if figures.picture_in(value) is not None:
            pictures[scalars.text(name)] = value
        elif value is not None:  # None is not measured at this step
            encoded[scalars.text(name)] = _checked(name, value)
    if step is not None:
        step = _whole(step)
    if (encoded or pictures) and (writer := _open()):
        if not encoded.keys() <= writer.claimed:
            claim(CODE, encoded.keys() - writer.claimed)
            writer.claimed.update(encoded)
        given = writer.write([(step, encoded)])
        for name, picture in pictures.items():
            figures.keep(picture, name, given)
        latest.update(encoded)
        for name in encoded if step is not None else ():
            if step < _steps.get(name, step):
                restarted.add(name)
            _steps[name] = step


def add_found(points: Iterable[tuple[int, Mapping[str, Any]]], names: Set[str]) -> None:
    """Store the metrics `names`, which the code did not report, without advancing its steps."""
    if names and (writer := _open()):
        texts, encode = {name: scalars.text(name) for name in names}, values.encode
        encoded = [
            (step, {texts[name]: encode(value) for name, value in metrics.items() if name in texts})
            for step, metrics in points
            if not names.isdisjoint(metrics)
        ]
        writer.write(encoded, counts=False)


def claim(source: str, names: Set[str]) -> None:
    """Record that `source` supplies these metrics, where all the trial's processes can see it."""
    if names and (writer := _open()):
        with open(writer.claims, "ab", buffering=0) as file:
            file.write(_as_json([source, *names]).encode() + b"\n")


def owners() -> dict[str, str]:
    """Return each metric's source: the code if it reported it, else the first to claim it."""
    writer = _open()
    return writer.owners() if writer else {}


def _open() -> _Writer | None:
    global _writer
    if _writer is None and "GPUFARM_REPORTS" in os.environ:
        with _lock:
            _writer = _writer or _Writer(os.environ["GPUFARM_REPORTS"])
    return _writer


def _checked(name: str, value: Any) -> Any:
    scalar = scalars.plain(value)
    if scalar is None:
        raise TypeError(
            f"gf.report takes one number, text or figure for each name, but '{name}' is "
            f"{scalars.describe(value)}. Report its mean or its parts, or return it as an array."
        )
    return values.encode(scalar)


def _whole(step: Any) -> int:
    number = scalars.plain(step)
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if type(number) is not int or abs(number) >= 2**62:
        raise TypeError(
            f"The step of gf.report is a whole number, not {step!r}. "
            "Report anything else as a metric, as in gf.report(loss=0.3, epoch=1.5)."
        )
    return number


class _Writer:
    """Appends reports under a lock that all the trial's threads and processes share."""

    def __init__(self, path: str) -> None:
        self._lines = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        # The next step is kept in a file so that a trial and its children count as one.
        self._counter = os.open(f"{path}.step", os.O_RDWR | os.O_CREAT, 0o600)
        self._first_step = int(os.environ.get("GPUFARM_FIRST_STEP", "0"))
        self._path = path
        self._thinners: dict[int, thinning.Thinner] = {}  # by pid: a forked child needs its own
        self.claims = f"{path}.names"
        self.claimed: set[str] = set()
        self._owners: tuple[int, dict[str, str]] = 0, {}  # with the size of `claims` then

    def owners(self) -> dict[str, str]:
        with suppress(FileNotFoundError, ValueError):
            if (size := os.stat(self.claims).st_size) != self._owners[0]:
                found: dict[str, str] = {}
                with open(self.claims, "rb") as file:
                    for source, *names in map(json.loads, file):
                        found |= {n: source for n in names if source == CODE or n not in found}
                self._owners = size, found
        return self._owners[1]

    def write(self, points: Iterable[tuple[int | None, Any]], counts: bool = True) -> int | None:
        """Append steps with their metrics, and return the last step.

        With `counts`, later reports follow these steps.
        """
        step = None
        with _lock:
            self._lock_file(fcntl.LOCK_EX)
            try:
                size, now, lines = os.lseek(self._lines, 0, os.SEEK_END), f"{time.time():.3f}", []
                for step, metrics in points:
                    if step is None:
                        step = int(os.pread(self._counter, 20, 0) or self._first_step)
                    if counts:
                        os.pwrite(self._counter, b"%20d" % (step + 1), 0)
                    if not metrics:  # a report of figures alone
                        continue
                    if size <= thinning.BUDGET or self._thinner().keeps(step, metrics, size):
                        lines.append(f"[{step},{now},{_as_json(metrics)}]\n")
                        size += len(lines[-1])
                data = "".join(lines).encode()
                while data:  # a write is short only on a full disk, and the next one says so
                    data = data[os.write(self._lines, data) :]
            finally:
                self._lock_file(fcntl.LOCK_UN)
        return step

    def _thinner(self) -> thinning.Thinner:
        if os.getpid() not in self._thinners:
            self._thinners = {os.getpid(): thinning.Thinner(self._path)}
        return self._thinners[os.getpid()]

    def _lock_file(self, operation: int) -> None:
        with suppress(OSError):  # some cluster file systems have no locks
            fcntl.lockf(self._counter, operation)


def _renew_lock() -> None:
    """Replace the lock after a fork: a thread that held it does not exist in the child."""
    global _lock
    _lock = _thread.RLock()


_writer: _Writer | None = None
_lock = _thread.RLock()  # re-entrant, since a signal handler may report
os.register_at_fork(after_in_child=_renew_lock)
