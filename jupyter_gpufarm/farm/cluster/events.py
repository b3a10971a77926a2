"""Stores what agents send about attempts. Any event may come twice, and then changes nothing."""

import contextlib
import json
from pathlib import Path
from typing import Any, Final, cast

from ...core import findings, records
from ...core import messages as m
from ...core.trial import Trial
from ...remote import values
from ...remote.job import Evidence
from ...remote.wire import protocol
from ...store.durable_writes import sync
from ...store.trial_folder import TrialFolder, is_inside, staged
from .. import clock
from ..sweeps import file_evidence
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps

# The fields of an `ended` that go into the journal as they are.
_KEPT: Final = (
    "error",
    "cause",
    "traceback",
    "duration",
    "arrays",
    "stored",
    "outputs_of",
    "gpu_model",
)


class EventStore:
    """Writes pieces to the trials' folders and tells the engine. Sessions and recovery feed it."""

    def __init__(self, sweeps: OpenSweeps) -> None:
        self._sweeps = sweeps
        self._unsynced: set[Path] = set()

    def take(self, event: protocol.AttemptEvent, data: bytes = b"", at: float = 0) -> None:
        """Store an event. `at` is the time of one that did not come from the relay."""
        found = self._sweeps.find(event["key"])
        if found is None:
            return
        entry, trial = found
        if entry.gone:  # only its end still matters, which frees the device
            if event["type"] == "ended":
                self._sweeps.end(entry.sweep.name, trial, "cancelled", clock.now())
            return
        folder = entry.folder.trial(trial.id)
        if event["type"] == "stream":
            path = folder.stream(trial.attempt, event["stream"])
            self._unsynced.update(folder.write(path, event["offset"], data))
            if event["stream"] == "reports" and (progress := _progress(data)):
                entry.progress[trial.id] = progress
        elif event["type"] == "output_piece" and is_inside(event["name"]):
            final = folder.outputs(trial.attempt)
            self._stage(folder, final, event["offset"], data, event["name"])
        elif event["type"] == "checkpoint_piece" and _is_newer(trial, event["number"]):
            final = folder.checkpoint(trial.attempt, event["number"])
            self._stage(folder, final, event["offset"], data)
        elif event["type"] == "checkpoint" and _is_newer(trial, event["number"]):
            self._checkpoint(entry, trial, event)
        elif event["type"] == "environment" and entry.sweep.environment is None:
            seen = records.Environment(
                type="environment", python=event["python"], versions=event["versions"]
            )
            self._sweeps.handle(m.Remember(entry.sweep.name, seen))
        elif event["type"] == "ended":
            self._ended(entry, trial, event, at or clock.now() - event["age"])

    def sync(self, under: Path | None = None) -> None:
        """Put the written pieces on the disk: all, or those `under` one trial's folder."""
        for path in list(self._unsynced):
            if under is None or path.is_relative_to(under) or under.is_relative_to(path):
                with contextlib.suppress(FileNotFoundError):
                    sync(path)
                self._unsynced.discard(path)

    def _stage(
        self, folder: TrialFolder, final: Path, offset: int, data: bytes, name: str = ""
    ) -> None:
        if not final.exists():  # else it was whole before a crash, and this is the replay
            self._unsynced.update(folder.write(staged(final) / name, offset, data))

    def _publish(self, folder: TrialFolder, final: Path) -> None:
        self.sync(folder.path)
        if staged(final).exists():
            staged(final).rename(final)
            sync(final.parent)

    def _checkpoint(self, entry: OpenSweep, trial: Trial, event: protocol.CheckpointSaved) -> None:
        folder = entry.folder.trial(trial.id)
        path = folder.checkpoint(trial.attempt, event["number"])
        self._publish(folder, path)
        if not event["stored"] and not (path.exists() and path.stat().st_size == event["bytes"]):
            return
        record = records.Checkpoint(
            type="checkpoint",
            trial=trial.id,
            attempt=event["attempt"],
            number=event["number"],
            step=event["step"],
            sha256=event["sha256"],
            stored=event["stored"],
        )
        self._sweeps.handle(m.Remember(entry.sweep.name, record))
        self._sweeps.commit()
        folder.drop_checkpoints(keep=path)

    def _ended(self, entry: OpenSweep, trial: Trial, event: protocol.Ended, at: float) -> None:
        name, outcome, folder = entry.sweep.name, event["outcome"], entry.folder.trial(trial.id)
        kept = {key: event[key] for key in _KEPT if event.get(key)}
        details = cast(records.Details, kept)
        reported: dict[str, Any] = {}
        arrived = 0
        if folder.path.exists():  # a silent trial has none
            outputs = folder.outputs(trial.attempt)
            if "files" not in event:  # the agent gave up, perhaps in the middle of a file
                folder.drop_unfinished(trial.attempt)
            self._publish(folder, outputs)
            if outcome == "done":
                reported = folder.last_reported(trial.attempt)
                arrived = sum(path.is_file() for path in outputs.rglob("*"))
        if outcome == "done":
            details["metrics"] = {**reported, **event["metrics"]}
            if not event["stored"] and arrived != event["files"]:
                outcome = "failed"
                details["error"] = f"Only {arrived} of its {event['files']} output files arrived."
        for text in event["warnings"]:
            self._sweeps.note(name, text, text)
        if "evidence" in event:
            self._take_evidence(entry, event["evidence"], outcome, details)
        if "untouched_gpu" in event:
            self._sweeps.note(name, "untouched_gpu", _untouched(event["untouched_gpu"]))
        if "pause" in event:
            self._sweeps.handle(m.Control(name, "pause", event["pause"]))
        self._sweeps.end(name, trial, outcome, at, **details)
        self._sweeps.last_ended = clock.now()
        entry.progress.pop(trial.id, None)
        if trial.state == "done" and trial.checkpoint is not None:
            self._sweeps.commit()
            folder.drop_checkpoints()

    def _take_evidence(
        self, entry: OpenSweep, found: Evidence, outcome: str, details: records.Details
    ) -> None:
        """Add a trial's evidence to the `details` of its end, and put its notes on the sweep."""
        sweep = entry.sweep
        if stored := findings.to_store(found):
            details["evidence"] = stored
        if outcome == "failed":
            details["error"] = file_evidence.explained(details["error"], sweep.spec.code, found)
        elif outcome == "done":
            notes = findings.notes_of(sweep, found)
            for key, note in (notes | file_evidence.notes_of(sweep.spec.code, found)).items():
                self._sweeps.note(sweep.name, key, note.text, note.level)


def _is_newer(trial: Trial, number: int) -> bool:
    known = trial.checkpoint
    return not known or (trial.attempt, number) > (known["attempt"], known["number"])


def _progress(data: bytes) -> str | None:
    """Sum up the last report in a piece of the `reports` stream."""
    try:
        step, _, metrics = json.loads(data[-4096:].split(b"\n")[-2])
    except (ValueError, IndexError, TypeError):
        return None  # the piece holds no whole line
    shown = [(name, values.decode(value)) for name, value in list(metrics.items())[:2]]
    parts = [f"{k} {v:.4g}" if isinstance(v, float) else f"{k} {v}" for k, v in shown]
    return ", ".join([f"step {step}", *parts])[:120]


def _untouched(about: protocol.UntouchedGpu) -> str:
    start = "A trial finished without using its GPU"
    if about["cpu_build"]:
        return f"{start}: the workers have {about['cpu_build']}, a CPU build. They need a CUDA one."
    return f"{start}. Check that the code moves its model and data there, or use a CPU profile."
