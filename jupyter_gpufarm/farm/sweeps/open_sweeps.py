"""The engine joined to the disk: what it decides is written down before anything acts on it."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

from ...core import messages as m
from ...core.engine import Engine
from ...core.trial import Trial
from ...store.lease import Lease
from .open_sweep import OpenSweep

log = logging.getLogger(__name__)


class OpenSweeps:
    def __init__(self, lease: Lease, act: Callable[[m.Start | m.Kill], None]) -> None:
        self.engine = Engine()
        self.entries: dict[str, OpenSweep] = {}  # the sweeps that the engine has
        self.lease = lease
        self.trouble: str | None = None  # why the disk takes no writes
        self.last_ended = 0.0
        self._act = act
        self._waiting: list[m.Start | m.Kill] = []

    def handle(self, event: m.Event) -> None:
        """Let the engine decide. Nothing is written or done before `commit`."""
        for action in self.engine.handle(event, time.time()):
            if isinstance(action, m.Write):
                self.entries[action.sweep].unwritten.append(action.record)
            else:
                self._waiting.append(action)

    def note(self, name: str, key: str, text: str, level: str = "warning") -> None:
        """Put a note on a sweep, once."""
        notes = self.entries[name].sweep.notes
        if key not in notes and len(notes) < 100:
            record = {"type": "note", "key": key, "level": level, "text": text}
            self.handle(m.Remember(name, record))

    def commit(self) -> None:
        """Write, then act. After an OSError nothing is lost, and the next commit tries again."""
        try:
            for entry in self.entries.values():
                if entry.unwritten:
                    self._write(entry)
        except OSError as error:
            self.cannot_write(error)
            self._carry_out(m.Kill)  # stopping costs nothing, even if it is forgotten
            raise
        self._carry_out(m.Start | m.Kill)

    def notice_if_gone(self, entry: OpenSweep) -> None:
        """A sweep whose folder was deleted or renamed under it is cancelled."""
        if not entry.gone and not entry.folder.exists():
            self.lease.check()  # or it is the whole home that is away
            entry.gone = True
            self.handle(m.Control(entry.sweep.name, "cancel"))

    def _write(self, entry: OpenSweep) -> None:
        self.lease.check()
        self.notice_if_gone(entry)
        if not entry.gone:
            entry.folder.append(entry.unwritten, self.lease.epoch)
            self.trouble = None
        entry.unwritten.clear()
        if entry.sweep.state != "running":
            entry.halting.set()
            entry.halting.clear()

    def _carry_out(self, kind: Any) -> None:
        due = [action for action in self._waiting if isinstance(action, kind)]
        self._waiting = [action for action in self._waiting if not isinstance(action, kind)]
        for action in due:
            if action.sweep in self.entries:
                self._act(action)

    def cannot_write(self, error: OSError) -> None:
        if self.trouble is None:
            log.error("Cannot store results: %s", error)
        self.trouble = (
            f"Results cannot be stored ({error.strerror or error}). They wait on the cluster. "
            "Free some space in GPUFARM_HOME, and it goes on."
        )

    def find(self, key: str) -> tuple[OpenSweep, Trial] | None:
        """The trial that an agent means, unless that attempt has ended or was replaced."""
        name, trial_id, attempt, _ = key.split("/")
        trial = self.engine.current(name, trial_id, int(attempt))
        if trial is None or self.entries[name].key(trial) != key:
            return None
        return self.entries[name], trial
