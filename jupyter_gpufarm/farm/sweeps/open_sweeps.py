"""Joins the engine to the disk: what it decides is written down before anything acts on it."""

import asyncio
import contextlib
import logging
import shutil
import time
from dataclasses import dataclass, field
from typing import NamedTuple, Unpack

from ...core import messages as m
from ...core import records
from ...core.engine import Engine
from ...core.scheduling.scaling import Step
from ...core.sweep import Sweep
from ...core.trial import Trial
from ...remote.wire.naming import Key
from ...remote.wire.protocol import Ending
from ...spec.api.views import Failure
from ...spec.code import Code, Note
from ...store.lease import Lease, LeaseLost
from ...store.output_names import OutputNames
from ...store.sweep_folder import SweepFolder
from ...store.trial_folder import staged
from .. import clock

log = logging.getLogger(__name__)


class Copying(NamedTuple):
    """How far a sweep's files had got on their way to the workers, and when."""

    sent: int
    total: int
    began: float
    at: float


@dataclass
class Arrival:
    """The files of a running attempt, on their way to its folder."""

    names: OutputNames
    sizes: dict[str, int] = field(default_factory=dict)  # so far, by what users call each file
    discarded: bool = False  # then no more of them is kept, and the attempt cannot be done


@dataclass
class OpenSweep:
    """A sweep's state, its folder, and what is never written down."""

    sweep: Sweep
    folder: SweepFolder
    secrets: dict[str, str] = field(default_factory=dict)
    unwritten: list[records.Record] = field(default_factory=list)
    idle_seconds: float = 0.0  # not yet in the journal
    gone: bool = False  # its folder was deleted or renamed, so nothing more is written
    watched: float = 0.0  # when this server was last connected to its cluster
    progress: dict[str, str] = field(default_factory=dict)  # the last report of running trials
    stalled: dict[str, float] = field(default_factory=dict)  # for how long, by trial
    arrivals: dict[str, Arrival] = field(default_factory=dict)  # by running trial
    hung: set[str] = field(default_factory=set)  # the stalled ones that compute nothing either
    copying: Copying | None = None
    size: int | None = None  # the bytes of its folder, when they were last counted
    stored_size: int | None = None  # likewise, of its folder in `storage`
    is_forgotten: bool = False  # it is to pause, unless its cluster turns out to be still at work
    unread_plan: int | None = None  # its `plan_version` when `storage` could not be read
    findings: tuple[int, list[Note], list[Failure]] | None = None  # by `results_version`
    halting: asyncio.Event = field(default_factory=asyncio.Event)  # set for a moment as it halts

    def secret_names(self) -> list[str]:
        """The secrets that the newest revision names, and those in its captured objects."""
        newest = self.sweep.revisions[-1]
        return [*newest.options.secrets, *newest.code.secrets]

    def missing_secrets(self) -> list[str]:
        return [name for name in self.secret_names() if name not in self.secrets]

    def env(self, revision: int | None = None) -> dict[str, str]:
        return {**self.sweep.revisions.numbered(revision).options.env, **self.secrets}

    def storage(self, trial: str = "") -> str | None:
        """The place of the sweep, or of one of its trials, in `storage`."""
        spec = self.sweep.spec
        return f"{spec.storage}/{trial}".rstrip("/") if spec.storage else None

    def arrival(self, trial: Trial) -> Arrival:
        if trial.id not in self.arrivals:
            outputs = self.folder.trial(trial.id).outputs(trial.attempt)
            self.arrivals[trial.id] = Arrival(OutputNames(staged(outputs)))
        return self.arrivals[trial.id]

    @property
    def id(self) -> str:
        """Name the sweep for the relay. The time tells it from a deleted sweep of its name."""
        return f"{self.sweep.name}/{self.sweep.spec.created}"

    def pack(self, revision: int | None = None) -> str:
        """Name a revision's files for the relay. Revisions with the same files share the name."""
        revisions = self.sweep.revisions
        number = revision or len(revisions)
        while number > 1 and _has_files_of(revisions[number - 1].code, revisions[number - 2].code):
            number -= 1
        return self.id if number == 1 else f"{self.id}/{number}"

    def key(self, trial: Trial) -> str:
        """Name the newest attempt for agents."""
        assert trial.placement is not None
        return str(Key(self.sweep.name, trial.id, trial.attempt, trial.placement.token))

    def show_copying(self, sent: int, total: int) -> None:
        now = time.monotonic()
        began = self.copying.began if self.copying and sent else now
        self.copying = Copying(sent, total, began, now) if sent < total else None


def _has_files_of(code: Code, other: Code) -> bool:
    return (code.payload, code.files) == (other.payload, other.files)


class Due(NamedTuple):
    """A start or a kill that the engine has decided on, for the attempt with this key."""

    pool: str
    key: str
    is_kill: bool


class OpenSweeps:
    """Owns the engine and the sweeps that it has. Every part of the farm sends its events here.

    It calls none of them back: starts and kills go into a queue that the pool's session reads.
    """

    def __init__(self, lease: Lease) -> None:
        self.engine = Engine()
        self.entries: dict[str, OpenSweep] = {}  # by name
        self.lease = lease
        self.trouble: str | None = None  # why the disk takes no writes
        self.last_ended = 0.0  # when an attempt last ended
        self.queues: dict[str, asyncio.Queue[Due]] = {}  # by pool, while its session is ready
        self._uncommitted: list[Due] = []

    def handle(self, event: m.Event) -> Step | None:
        """Let the engine decide. No record is written and no order is sent before `commit`.

        Returns what to do about the cluster, if the event is a `ReviewSize`.
        """
        step = None
        for action in self.engine.handle(event, clock.now()):
            if isinstance(action, m.Write):
                entry, record = self.entries[action.sweep], action.record
                entry.unwritten.append(record)
                if record["type"] == "end":
                    entry.arrivals.pop(record["trial"], None)
                    if record["outcome"] in ("lost", "cancelled"):  # perhaps in mid-file
                        self._drop_unfinished(entry, record["trial"], record["attempt"])
            elif isinstance(action, m.Start | m.Kill):
                entry, pool = self.entries[action.sweep], self.engine.homes[action.sweep]
                key = entry.key(entry.sweep.named(action.trial))
                self._uncommitted.append(Due(pool, key, isinstance(action, m.Kill)))
            else:
                step = action
        return step

    def end(
        self,
        name: str,
        trial: Trial,
        outcome: Ending,
        at: float,
        **details: Unpack[records.Details],
    ) -> None:
        """End the running attempt of a trial."""
        at = min(at, clock.now())  # a time from the journal may be of a clock that was ahead
        self.handle(m.AttemptEnded(name, trial.id, trial.attempt, outcome, at, details))

    def note(self, name: str, key: str, text: str, level: records.Level = "warning") -> None:
        """Put a note on a sweep, once."""
        notes = self.entries[name].sweep.notes
        if key not in notes and len(notes) < 100:
            record = records.Note(type="note", key=key, level=level, text=text)
            self.handle(m.Remember(name, record))

    def commit(self) -> None:
        """Write, then act. After an OSError nothing is lost, and the next commit tries again."""
        try:
            for entry in self.entries.values():
                if entry.unwritten:
                    self._write(entry)
        except OSError as error:
            self.cannot_write(error)
            self._release(only_kills=True)  # a kill does no harm, even if the journal lacks it
            raise
        self._release(only_kills=False)

    def notice_if_gone(self, entry: OpenSweep) -> None:
        """Cancel a sweep whose folder was deleted or renamed."""
        if not entry.gone and not entry.folder.exists():
            self.lease.check()  # raises if the whole home is missing, not just this folder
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

    def _release(self, only_kills: bool) -> None:
        """Queue the orders. With no session they are dropped: the next one works them out anew."""
        waiting, self._uncommitted = self._uncommitted, []
        for due in waiting:
            if only_kills and not due.is_kill:
                self._uncommitted.append(due)
            elif due.pool in self.queues:
                self.queues[due.pool].put_nowait(due)

    def cannot_write(self, error: OSError) -> None:
        """Make what room can be made, and tell users what is in the way."""
        if self.trouble is None:
            log.error("Cannot store results: %s", error)
        self.make_room()
        self.trouble = (
            f"Results cannot be stored ({error.strerror or error}). They wait on the cluster. "
            "Free some space in GPUFARM_HOME, and it goes on."
        )
        arriving = [
            (size, name, what)
            for name, entry in self.entries.items()
            for arrival in entry.arrivals.values()
            for what, size in arrival.sizes.items()
        ]
        if arriving:
            size, name, what = max(arriving)
            self.trouble += (
                f" The largest file that waits is {what} of sweep '{name}', with at least "
                f"{size / 1e6:,.1f} MB. To drop it and let other sweeps go on, cancel '{name}'. "
                "Launch with `storage` to keep large files elsewhere."
            )

    def make_room(self) -> None:
        """Discard the files that are still arriving for cancelled sweeps."""
        for entry in self.entries.values():
            if entry.sweep.intent == "cancelled":
                for trial in entry.sweep.running.values():
                    if entry.folder.trial(trial.id).has_unfinished(trial.attempt):
                        self.discard(entry, trial)

    def discard(self, entry: OpenSweep, trial: Trial) -> None:
        """Give up the outputs and checkpoints that a running attempt has yet to deliver."""
        arrival = entry.arrival(trial)
        arrival.discarded, arrival.sizes = True, {}
        self._drop_unfinished(entry, trial.id, trial.attempt)

    def _drop_unfinished(self, entry: OpenSweep, trial_id: str, attempt: int) -> None:
        folder = entry.folder.trial(trial_id)
        with contextlib.suppress(OSError, LeaseLost):
            if not entry.gone and folder.has_unfinished(attempt):
                self.lease.check()
                if litter := folder.drop_unfinished(attempt):
                    asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, litter, True)

    def running_on(self, key: str) -> list[tuple[OpenSweep, Trial]]:
        """List the trials that run on the present cluster of a pool."""
        pool = self.engine.pools[key]
        return [
            (self.entries[name], trial)
            for name, sweep in pool.sweeps.items()
            for trial in sweep.running.values()
            if trial.placement is not None and trial.placement.cluster == pool.cluster
        ]

    def find(self, key: str) -> tuple[OpenSweep, Trial] | None:
        """Find the trial that an agent means, unless that attempt has ended or was replaced."""
        name, trial_id, attempt, _ = Key.read(key)
        trial = self.engine.current(name, trial_id, attempt)
        if trial is None or self.entries[name].key(trial) != key:
            return None
        return self.entries[name], trial
