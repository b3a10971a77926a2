"""Ends the attempts of a cluster that has gone. Each controller calls it on every tick."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

from ...core.scheduling.pool import Pool
from ...core.trial import Trial
from ...remote import storage
from ...remote.wire.protocol import CHUNK, STREAMS, Ended
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from .events import EventStore

_TIMEOUT = 120.0


async def end_orphaned_attempts(sweeps: OpenSweeps, pool: Pool) -> None:
    """End the attempts whose cluster is gone: with their result in `storage`, or else as lost."""
    for entry in [sweeps.entries[name] for name in pool.sweeps]:
        sweep = entry.sweep
        running = sweep.running.values()
        orphans = [t for t in running if t.placement and t.placement.cluster != pool.cluster]
        last_seen, url = max(sweep.updated, entry.watched), entry.storage()
        if orphans and url and not entry.gone and not entry.missing_secrets():
            # If the store cannot be read now, the next attempt looks there before it runs.
            with contextlib.suppress(storage.StorageError):
                await _fetch_results(sweeps, entry, url, orphans)
        for trial in orphans:  # one whose result was a failure may have started again by now
            if trial.placement and trial.placement.cluster != pool.cluster:
                sweeps.end(sweep.name, trial, "lost", last_seen)


async def _fetch_results(
    sweeps: OpenSweeps, entry: OpenSweep, url: str, trials: list[Trial]
) -> None:
    events = EventStore(sweeps)
    files = [*STREAMS.values(), "result.json"]
    with tempfile.TemporaryDirectory(prefix="gpufarm-") as scratch:
        steps = [
            ["get", f"{trial.id}/attempt-{trial.attempt}/{file}", f"{scratch}/{trial.id}-{file}"]
            for trial in trials
            for file in files
        ]
        await storage.run(sys.executable, entry.env(), url, steps, _TIMEOUT + len(steps))
        sweeps.lease.check()
        for trial in trials:
            await _replay(events, entry, trial, Path(scratch))
    await events.sync()
    sweeps.commit()


async def _replay(events: EventStore, entry: OpenSweep, trial: Trial, scratch: Path) -> None:
    """Store the downloaded files of an attempt as if its agent had sent them."""
    assert trial.placement is not None
    key = entry.key(trial)
    for stream, name in STREAMS.items():
        if (path := scratch / f"{trial.id}-{name}").exists():
            with open(path, "rb") as file:
                while data := file.read(CHUNK):
                    offset = file.tell() - len(data)
                    await events.take(
                        {"type": "stream", "key": key, "stream": stream, "offset": offset}, data
                    )
    try:
        ended: Ended = json.loads((scratch / f"{trial.id}-result.json").read_bytes())
    except (OSError, ValueError):
        return  # it had not ended, or was stopped while it wrote its result
    await events.take({**ended, "key": key}, at=trial.placement.started + ended["duration"])
