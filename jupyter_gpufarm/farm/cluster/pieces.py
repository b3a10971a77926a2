"""Writes the pieces of an attempt's logs, outputs and checkpoints, for `EventStore`.

A piece that cannot be written raises, and so comes again, unless its sweep is cancelled: then it is
dropped. No later piece is written behind the gap, and no output with a gap gets its name.
"""

import json
from pathlib import Path
from typing import TypeGuard

from ...core.trial import Trial
from ...remote import values
from ...remote.wire import protocol
from ...store.trial_folder import size_of, staged
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps

FilePiece = protocol.OutputPiece | protocol.CheckpointPiece
Piece = protocol.StreamPiece | FilePiece
CHECKPOINT = "a checkpoint"  # its name in `Arrival.sizes`
_LONGEST_NAME = 120  # in a message


class _Gap(Exception):
    """What came before this piece is not there."""


def is_piece(event: protocol.AttemptEvent) -> TypeGuard[Piece]:
    return event["type"] in ("stream", "output_piece", "checkpoint_piece")


def store_piece(
    sweeps: OpenSweeps, entry: OpenSweep, trial: Trial, piece: Piece, data: bytes
) -> list[Path]:
    """Write or drop a piece, and return what must be synced before the relay may forget it."""
    try:
        if piece["type"] == "stream":
            return _append(entry, trial, piece, data)
        if not entry.arrival(trial).discarded:
            return _stage(sweeps, entry, trial, piece, data)
    except (OSError, _Gap) as error:
        if isinstance(error, OSError) and entry.sweep.intent != "cancelled":
            raise
        sweeps.discard(entry, trial)
    # The discarded files must not come back after a power cut, without this piece.
    return [entry.folder.trial(trial.id).attempt(trial.attempt)]


def _append(entry: OpenSweep, trial: Trial, piece: protocol.StreamPiece, data: bytes) -> list[Path]:
    folder = entry.folder.trial(trial.id)
    path = folder.stream(trial.attempt, piece["stream"])
    may_have_dropped = entry.sweep.intent == "cancelled" or entry.arrival(trial).discarded
    if may_have_dropped and piece["offset"] > size_of(path):
        raise _Gap
    if piece["stream"] == "reports" and (progress := _progress(data)):
        entry.progress[trial.id] = progress
    return folder.write(path, piece["offset"], data)


def _stage(
    sweeps: OpenSweeps, entry: OpenSweep, trial: Trial, piece: FilePiece, data: bytes
) -> list[Path]:
    folder, arrival, offset = entry.folder.trial(trial.id), entry.arrival(trial), piece["offset"]
    if piece["type"] == "output_piece":
        final, what = folder.outputs(trial.attempt), _shown(piece["name"])
    elif is_newer(trial, piece["number"]):
        final, what = folder.checkpoint(trial.attempt, piece["number"]), CHECKPOINT
    else:
        return []
    if final.exists():  # it was whole before a crash, and this is the replay
        return []
    arrival.sizes[what] = max(arrival.sizes.get(what, 0), offset + len(data))
    name = arrival.names.place(piece["name"], not offset) if piece["type"] == "output_piece" else ""
    path = staged(final) / name
    if offset and offset > size_of(path):
        if piece["type"] == "checkpoint_piece":
            return []  # it stays too short to be published, and the attempt can do without it
        raise _Gap
    unsynced = folder.write(path, offset, data)
    if piece["type"] == "output_piece" and name != piece["name"]:
        text = (
            f"The file system of GPUFARM_HOME refuses the name {what}, so that output of trial "
            f"{trial.id} is stored as '{name}'. Other such files are renamed in the same way."
        )
        sweeps.note(entry.sweep.name, "renamed_output", text)
    return unsynced


def _shown(name: str) -> str:
    return repr(name if len(name) <= _LONGEST_NAME else f"...{name[-_LONGEST_NAME:]}")


def is_newer(trial: Trial, number: int) -> bool:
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
