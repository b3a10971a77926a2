"""Counts the bytes of each sweep in the background, in its folder and in `storage`."""

import asyncio
import contextlib
import json
import logging
import os
import sys
import time
from collections.abc import Coroutine, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...core.sweep import Sweep
from ...remote import storage
from ...spec.sweep_spec import FORMAT
from ...store.trial_folder import bytes_in
from ..sweeps.open_sweeps import OpenSweep, OpenSweeps
from ..sweeps.stored_sweeps import StoredSweeps
from . import free_space

log = logging.getLogger(__name__)
Place = Literal["size", "stored_size"]  # the folder or `storage`, by the field that shows it
_PERIODS: dict[Place, float] = {"size": 10.0, "stored_size": 120.0}  # while a sweep runs
_REST = 20  # after a count, wait at least so many times as long as it took
_LONGEST_WAIT = 1.5  # that a list waits for a count, from when that count was asked for
_STORAGE_TIMEOUT = 120.0


@dataclass
class _Progress:
    """What the counts of one open sweep have covered."""

    counted: dict[Place, object] = field(default_factory=dict)  # its `_version` at the last count
    due: dict[Place, float] = field(default_factory=dict)
    done: dict[str, int] = field(default_factory=dict)  # the bytes of done trials, which stay


class Sizes:
    """Keeps the `size` and `stored_size` of every sweep. A sweep at rest is counted only once."""

    def __init__(self, sweeps: OpenSweeps, stored: StoredSweeps) -> None:
        self._sweeps, self._stored = sweeps, stored
        self._progress: dict[str, _Progress] = {}
        self._tasks: dict[tuple[str, Place], tuple[asyncio.Task[None], float]] = {}
        self._tried: set[str] = set()  # the stored sweeps whose count was started
        # Separate turns, so that old sweeps or a hanging store never hold up a running sweep.
        self._open_turn, self._stored_turn = asyncio.Semaphore(), asyncio.Semaphore()
        self._storage_turns = asyncio.Semaphore(2)
        self._is_closed = False

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def opened(self, entry: OpenSweep) -> None:
        self._cancel(entry.sweep.name)
        known = [place for place in _places(entry) if getattr(entry, place) is not None]
        self._progress[entry.sweep.name] = _Progress(dict.fromkeys(known, _version(entry.sweep)))

    def review(self, entry: OpenSweep, is_wanted_now: bool = False) -> None:
        """Start the counts of an open sweep that are due."""
        sweep, progress = entry.sweep, self._progress[entry.sweep.name]
        for place in _places(entry):
            has_changed = progress.counted.get(place) != _version(sweep)
            is_due = time.monotonic() >= progress.due.get(place, 0) or not sweep.is_active
            if place == "size":
                has_first_result = has_changed and sweep.counts["done"] > 0 and not progress.done
                is_due |= is_wanted_now or has_first_result
            if is_due and (has_changed or sweep.running) and (sweep.name, place) not in self._tasks:
                self._start(sweep.name, place, self._count(entry, place, progress))

    def closing(self, entry: OpenSweep) -> None:
        """Drop sizes that are out of date, so that none is saved, and count them once more."""
        self._cancel(entry.sweep.name)
        progress = self._progress.pop(entry.sweep.name)
        places = _places(entry)
        if not entry.gone and any(progress.counted.get(p) != _version(entry.sweep) for p in places):
            self._count_again(entry, progress)

    def recount(self, entry: OpenSweep) -> None:
        """Count a sweep from the start, since files of its done trials were deleted."""
        name, progress = entry.sweep.name, _Progress()
        self._cancel(name)
        if name in self._progress:
            self._progress[name] = progress
        self._count_again(entry, progress)

    def count_stored(self) -> None:
        """Start on the stored sweeps that have no size, the newest first."""
        self._tried &= self._stored.views.keys()
        unknown = [view for view in self._stored.views.values() if view.size is None]
        for view in sorted(unknown, key=lambda view: -view.created):
            if view.name not in self._tried and (view.name, "size") not in self._tasks:
                self._tried.add(view.name)
                self._start(view.name, "size", self._count_stored(view.name, Path(view.path)))

    async def catch_up(self) -> None:
        """Give the counts a moment, so that a list shows sizes as they are now."""
        for entry in self._sweeps.entries.values():
            self.review(entry, is_wanted_now=True)
        now = time.monotonic()
        recent = {task: at for task, at in self._tasks.values() if now - at < _LONGEST_WAIT}
        if recent:
            await asyncio.wait(recent, timeout=max(recent.values()) + _LONGEST_WAIT - now)

    async def close(self) -> None:
        self._is_closed = True
        tasks = [task for task, _ in self._tasks.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _count_again(self, entry: OpenSweep, progress: _Progress) -> None:
        progress.counted.clear()
        entry.size = entry.stored_size = None
        self._stored.set_sizes(entry.sweep.name, size=None, stored_size=None)
        for place in _places(entry):
            self._start(entry.sweep.name, place, self._count(entry, place, progress))

    def _start(self, name: str, place: Place, count: Coroutine[Any, Any, None]) -> None:
        def forget(task: asyncio.Task[None]) -> None:
            if self._tasks.get((name, place), (None,))[0] is task:
                del self._tasks[name, place]
            if not task.cancelled() and task.exception():
                log.warning("Cannot count the size of sweep %s: %r", name, task.exception())

        task = asyncio.create_task(count)
        self._tasks[name, place] = task, time.monotonic()
        task.add_done_callback(forget)

    def _cancel(self, name: str) -> None:
        for place in _PERIODS:
            if started := self._tasks.pop((name, place), None):
                started[0].cancel()

    async def _count(self, entry: OpenSweep, place: Place, progress: _Progress) -> None:
        sweep, began = entry.sweep, time.monotonic()
        version, size = _version(sweep), None
        if place == "size":
            done = {trial.id for trial in sweep.trials.values() if trial.state == "done"}
            async with self._open_turn:
                with contextlib.suppress(OSError):
                    folder = entry.folder.path
                    size = await asyncio.to_thread(self._walk, folder, done, progress.done)
        elif not sweep.used_seconds and not sweep.saves_checkpoints:
            size = 0
        elif not entry.missing_secrets():
            size = await self._in_storage(entry.storage() or "", entry.env())
        now = time.monotonic()
        progress.counted[place] = version
        progress.due[place] = now + max(_PERIODS[place], _REST * (now - began))
        setattr(entry, place, size)
        if self._sweeps.entries.get(sweep.name) is entry:
            if place == "size" and size is not None:
                await free_space.check_results(self._sweeps, entry, progress.done)
            return
        self._stored.set_sizes(sweep.name, **{place: size})
        # Save only when both are known, so that a server that stops now leaves both to the next.
        if len(progress.counted) == len(_places(entry)):
            await self._stored.save_sizes(sweep.name, self._sweeps.lease)

    async def _count_stored(self, name: str, folder: Path) -> None:
        """Count a sweep without reading its journal."""
        async with self._stored_turn:
            spec = await asyncio.to_thread(lambda: json.loads((folder / "spec.json").read_bytes()))
            size = await asyncio.to_thread(self._walk, folder, (), {})
        self._stored.set_sizes(name, size=size)
        if spec["format"] > FORMAT:
            return
        if spec["storage"] and all(secret in os.environ for secret in spec["options"]["secrets"]):
            stored_size = await self._in_storage(spec["storage"], spec["options"]["env"])
            self._stored.set_sizes(name, stored_size=stored_size)
        async with self._stored_turn:
            await self._stored.save_sizes(name, self._sweeps.lease)

    async def _in_storage(self, url: str, env: Mapping[str, str]) -> int | None:
        steps = [["check", url], ["size", ""]]
        async with self._storage_turns:
            with contextlib.suppress(storage.StorageError):
                _, size = await storage.run(sys.executable, env, url, steps, _STORAGE_TIMEOUT)
                return int(size)
        return None

    def _walk(self, folder: Path, done: Iterable[str], known: dict[str, int]) -> int:
        """Add up a sweep's folder. Each `done` trial is read once, into `known`. This blocks."""
        trials = folder / "trials"
        size = sum(bytes_in(path) for path in folder.iterdir() if path != trials)
        found = dict.fromkeys(done, 0)  # a silent trial has no folder
        for name in os.listdir(trials) if trials.exists() else ():
            if self._is_closed:
                break
            each = known[name] if name in known else bytes_in(trials / name)
            size += each
            if name in found:
                found[name] = each
        known.update(found)
        return size


def _places(entry: OpenSweep) -> list[Place]:
    return ["size", "stored_size"] if entry.storage() else ["size"]


def _version(sweep: Sweep) -> object:
    """Give a value that changes whenever an attempt has ended or code was added."""
    return sweep.used_seconds, sweep.counts["done"], len(sweep.revisions)
