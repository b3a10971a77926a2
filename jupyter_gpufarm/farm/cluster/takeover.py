"""Makes the journal and the relay agree on the attempts so far, when a session begins."""

import contextlib

from ...core import messages as m
from ...core import records
from ...remote.wire.naming import Key
from ...remote.wire.protocol import Ended, Freed, RemoteError, Started, Underway
from .. import clock
from ..sweeps.open_sweeps import OpenSweeps
from .relay_link import RelayLink

_CLOCK_JUMP = 60.0  # a smaller difference between the two accounts of a start is only delay


class Takeover:
    """The relay has the last word: once a session has attached, no earlier order can arrive."""

    def __init__(self, sweeps: OpenSweeps, key: str, link: RelayLink) -> None:
        self._sweeps, self._key, self._link = sweeps, key, link
        self._pool = sweeps.engine.pools[key]
        self._underway: dict[str, Underway] = {}  # at the attach, and not ended since
        self._attached = 0.0
        self._is_finished = False

    async def begin(self, attempts: dict[str, Underway]) -> None:
        """Kill at once what the user no longer wants."""
        self._underway, self._attached = attempts, clock.now()
        for key in list(attempts):
            entry, found = self._sweeps.entries.get(Key.read(key).sweep), self._sweeps.find(key)
            is_cancelled = entry is not None and entry.sweep.intent == "cancelled"
            if is_cancelled or (found and found[0].sweep.is_unwanted(found[1])):
                await self._kill(key)

    def hear_start(self, event: Started) -> None:
        name, trial, attempt, loan = Key.read(event["key"])
        if name not in self._pool.sweeps:
            return
        assert self._pool.cluster is not None
        start = records.Start(
            type="start",
            trial=trial,
            attempt=attempt,
            cluster=self._pool.cluster,
            worker=event["worker"],
            devices=event["devices"],
            loan=loan,
        )
        if event["revision"] > 1:
            start["revision"] = event["revision"]
        if event["alone"]:
            start["alone"] = True
        self._sweeps.handle(m.LentStarted(name, start, clock.now() - event["age"]))

    def hear_end(self, event: Ended | Freed) -> None:
        """Call this before the event is stored."""
        if event["type"] == "ended":
            self._underway.pop(event["key"], None)
        if not self._is_finished and "held" in event:
            self._check_clock(event["key"], clock.now() - event["age"] - event["held"])

    async def finish(self) -> bool:
        """Call this once the roster is read. Return whether the two agree, or else call again."""
        for entry, trial in self._sweeps.running_on(self._key):
            assert trial.placement is not None
            if known := self._underway.get(key := entry.key(trial)):
                self._check_clock(key, self._attached - known["age"])
            else:  # its order never arrived
                self._sweeps.end(entry.sweep.name, trial, "cancelled", trial.placement.started)
        # These belong to a sweep that was deleted or moved. Their devices are not free yet.
        strays = [key for key in self._underway if self._sweeps.find(key) is None]
        for key in strays:
            await self._kill(key)
        self._is_finished = not strays
        return self._is_finished

    async def _kill(self, key: str) -> None:
        with contextlib.suppress(RemoteError):  # then its worker is leaving
            await self._link.agent(self._underway[key]["worker"]).kill(key=key)

    def _check_clock(self, key: str, started: float) -> None:
        """Correct a start that an earlier server timed by a clock that has since been changed."""
        if found := self._sweeps.find(key):
            entry, trial = found
            if trial.placement and abs(trial.placement.started - started) > _CLOCK_JUMP:
                record = records.Retime(type="retime", trial=trial.id, started=round(started, 4))
                self._sweeps.handle(m.Remember(entry.sweep.name, record))
