"""Settles what was running on, or lent to, a cluster that has gone. Each tick calls it."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from ...core import messages as m
from ...core import records
from ...core.scheduling.pool import Pool
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...remote import storage
from ...remote.wire.protocol import CHUNK, STREAMS, Ended
from .. import clock
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from .events import EventStore

_TIMEOUT = 120.0
_AT_ONCE = 200  # attempts whose logs are on the local disk together


class _Found(NamedTuple):
    """An attempt that may have left something in `storage`."""

    trial: Trial
    attempt: int

    @property
    def folder(self) -> str:
        return f"{self.trial.id}/attempt-{self.attempt}"


async def end_orphaned_attempts(sweeps: OpenSweeps, pool: Pool) -> None:
    """Take the results of a cluster that is gone from `storage`. The other attempts are lost."""
    for entry in [sweeps.entries[name] for name in pool.sweeps]:
        sweep, last_seen = entry.sweep, max(entry.sweep.updated, entry.watched)
        orphans = _orphans(sweep, pool)
        is_lent = pool.has_old_loan(sweep)
        if not orphans and (not is_lent or entry.unread_plan == sweep.plan_version):
            continue
        failure = None
        if entry.storage() and not entry.gone:
            try:
                await _Reader(sweeps, entry, last_seen).read(orphans, is_lent)
            except storage.StorageError as error:
                failure = error
        if sweeps.entries.get(sweep.name) is not entry:
            continue  # it was deleted meanwhile
        for trial in _orphans(sweep, pool):  # its next attempt looks in `storage` first
            sweeps.end(sweep.name, trial, "lost", last_seen)
        if is_lent and failure and sweep.to_start:
            reason = (
                f"Its cluster is gone, and `storage`, which may hold results, cannot be read "
                f"({failure}). Mend that and resume. To run those trials again instead, cancel "
                "the sweep and then resume it."
            )
            sweeps.handle(m.Control(sweep.name, "pause", reason))
            entry.unread_plan = sweep.plan_version
        elif is_lent:
            sweeps.handle(m.Remember(sweep.name, {"type": "recall"}))


def _orphans(sweep: Sweep, pool: Pool) -> list[Trial]:
    running = sweep.running.values()
    return [
        trial for trial in running if trial.placement and trial.placement.cluster != pool.cluster
    ]


class _Reader:
    """Journals the attempts in one sweep's `storage` as if the relay had told of them."""

    def __init__(self, sweeps: OpenSweeps, entry: OpenSweep, last_seen: float) -> None:
        self._sweeps, self._entry, self._sweep = sweeps, entry, entry.sweep
        self._url, self._last_seen = entry.storage() or "", last_seen
        self._events = EventStore(sweeps)

    async def read(self, orphans: list[Trial], is_lent: bool) -> None:
        found = [_Found(trial, trial.attempt) for trial in orphans]
        found += await self._lent_attempts() if is_lent else []
        for first in range(0, len(found), _AT_ONCE):
            with tempfile.TemporaryDirectory(prefix="gpufarm-") as scratch:
                await self._fetch(found[first : first + _AT_ONCE], Path(scratch))

    async def _run(self, steps: list[storage.Step]) -> list[Any]:
        env, timeout = self._entry.env(), _TIMEOUT + len(steps)
        return await storage.run(sys.executable, env, self._url, steps, timeout)

    async def _lent_attempts(self) -> list[_Found]:
        loan = self._sweep.loan
        _, names = await self._run([["check", self._url], ["list", ""]])
        lent = (t for t in self._sweep.trials.values() if loan and t.id in loan.trials)
        there = set(names)
        trials = [trial for trial in lent if trial.state != "done" and trial.id in there]
        listings = await self._run([["list", trial.id] for trial in trials]) if trials else []
        return [
            _Found(trial, attempt)
            for trial, listing in zip(trials, listings, strict=True)
            for attempt in sorted(set(map(_attempt_of, listing)))
            if attempt > trial.attempt
        ]

    async def _fetch(self, found: list[_Found], scratch: Path) -> None:
        steps = []
        for each in found:
            (scratch / each.folder).mkdir(parents=True)
            for file in (*STREAMS.values(), "result.json"):
                steps.append(["get", f"{each.folder}/{file}", str(scratch / each.folder / file)])
        await self._run(steps)
        self._sweeps.lease.check()
        for each in found:
            if self._sweeps.entries.get(self._sweep.name) is self._entry:
                await self._replay(each, scratch / each.folder)
        await self._events.sync()
        self._sweeps.commit()

    async def _replay(self, found: _Found, folder: Path) -> None:
        trial = found.trial
        ended: Ended | None = None
        # There is none if it had not ended, or was stopped while it wrote its result.
        with contextlib.suppress(OSError, ValueError):
            ended = json.loads((folder / "result.json").read_bytes())
        if found.attempt > trial.attempt:
            self._start(found, ended)
        if trial.state != "running" or trial.attempt != found.attempt or trial.placement is None:
            return
        key, started = self._entry.key(trial), trial.placement.started
        for stream, name in STREAMS.items():
            if (folder / name).exists():
                with open(folder / name, "rb") as file:
                    while data := file.read(CHUNK):
                        offset = file.tell() - len(data)
                        await self._events.take(
                            {"type": "stream", "key": key, "stream": stream, "offset": offset}, data
                        )
        if ended is None:
            self._sweeps.end(self._sweep.name, trial, "lost", self._last_seen)
        else:
            await self._events.take({**ended, "key": key}, at=started + ended["duration"])

    def _start(self, found: _Found, ended: Ended | None) -> None:
        if (loan := self._sweep.loan) is None:
            return
        ran = ended and ended.get("ran")
        start = records.Start(
            type="start",
            trial=found.trial.id,
            attempt=found.attempt,
            cluster=loan.cluster,
            worker=ran["worker"] if ran else "",
            devices=ran["devices"] if ran else [],
            loan=loan.id,
        )
        # An attempt that left no result does not tell its revision. It is lost, so nothing counts.
        if (revision := ran.get("revision", 1) if ran else found.trial.revision) > 1:
            start["revision"] = revision
        if (sharing := self._sweep.sharing) and not sharing.is_solo(found.trial):
            start["crowd"] = sharing.proven
        at = self._last_seen
        if ran and ended:
            at = min(ran["until"], clock.now()) - ended["duration"]
        self._sweeps.handle(m.LentStarted(self._sweep.name, start, at))


def _attempt_of(name: str) -> int:
    """Tell which attempt wrote a folder or a checkpoint; 0 for anything else."""
    checkpoint = storage.CHECKPOINT.fullmatch(name)
    number = checkpoint[1] if checkpoint else name.removeprefix("attempt-")
    return int(number) if number.isdecimal() else 0
