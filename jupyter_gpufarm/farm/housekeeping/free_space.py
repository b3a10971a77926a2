"""Warns, at the launch or from the first results, that a sweep's outputs won't fit the home."""

import asyncio
import contextlib
import itertools
import shutil
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from ...spec.api.views import SweepView
from ...spec.byte_sizes import size_text
from ...store.trial_folder import bytes_in
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from ..views.sweep_views import NO_ROOM

_SEARCHED, _MEASURED = 100, 10  # of the trials of an earlier sweep
_LONGEST_WAIT = 2.0  # that a launch waits for that


async def check_launch(sweeps: OpenSweeps, entry: OpenSweep, others: Iterable[SweepView]) -> None:
    """Go by the newest sweep whose code has the same name.

    The shipped files are on the disk by now, so the free space allows for them.
    """
    code = entry.sweep.spec.code.signature.name
    alike = [view for view in others if view.code == code and view.counts.done]
    if alike and not entry.storage():
        earlier = max(alike, key=lambda view: view.created)
        with contextlib.suppress(OSError):  # a timeout is one too
            async with asyncio.timeout(_LONGEST_WAIT):
                each = await asyncio.to_thread(_bytes_per_trial, earlier)
                await _check(sweeps, entry, each, f"sweep '{earlier.name}'")


async def check_results(sweeps: OpenSweeps, entry: OpenSweep, done: dict[str, int]) -> None:
    """Go by the sweep's own results. `done` has the bytes of each done trial."""
    trials = entry.sweep.trials
    if sizes := [size for name, size in done.copy().items() if not trials[name].pruned]:
        await _check(sweeps, entry, fmean(sizes), "the results so far")


async def _check(sweeps: OpenSweeps, entry: OpenSweep, each: float, source: str) -> None:
    sweep = entry.sweep
    if NO_ROOM in sweep.notes or not sweep.is_active:
        return
    disk = await asyncio.to_thread(shutil.disk_usage, entry.folder.path)
    if not disk.total:  # some mounted stores tell nothing of their room
        return
    left = sweep.to_start + sweep.counts["running"]
    if each * left > disk.free and sweeps.entries.get(sweep.name) is entry:
        text = (
            f"The outputs may not fit in GPUFARM_HOME. Going by {source}, each trial leaves "
            f"{size_text(each)}, so the {left:,} to come need {size_text(each * left)}, and "
            f"{size_text(disk.free)} is free. Sweeps pause when the disk is full. Launch with "
            "`storage` to keep outputs elsewhere, or make room with `gpufarm prune NAME --keep 3`."
        )
        sweeps.note(sweep.name, NO_ROOM, text)


def _bytes_per_trial(earlier: SweepView) -> float:
    """Measure some of a sweep's outputs, without its shipped files or its pruned trials."""
    if earlier.stored_size:
        return earlier.stored_size / earlier.counts.done
    trials = itertools.islice(Path(earlier.path, "trials").iterdir(), _SEARCHED)
    folders = (folder for trial in trials for folder in trial.glob("attempt-*/outputs"))
    return fmean([bytes_in(folder) for folder in itertools.islice(folders, _MEASURED)] or [0])
