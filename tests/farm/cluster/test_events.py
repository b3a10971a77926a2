"""`EventStore` on a real event loop, with a disk that is slow or refuses names."""

import asyncio
import itertools
import os
import socket
import threading
import time
from pathlib import Path

import pytest

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.farm.cluster.events import EventStore
from jupyter_gpufarm.farm.sweeps.open_sweeps import OpenSweep, OpenSweeps
from jupyter_gpufarm.owner import Owner, owner_file
from jupyter_gpufarm.store.home import Home
from jupyter_gpufarm.store.lease import Lease, LeaseLost
from tests import specs


class Attempt:
    """The one running attempt of a sweep, and what its agent would send."""

    def __init__(self, home):
        self.lease = Lease.acquire(home, Owner(socket.gethostname(), os.getpid(), "", None))
        sweeps = self.sweeps = OpenSweeps(self.lease)
        folder = Home(home).create(specs.spec("a", {"x": [1]}), "upload")
        self.entry = sweeps.entries["a"] = OpenSweep(folder.load(), folder)
        sweeps.engine.add_pool("pool", specs.profile())
        sweeps.engine.pools["pool"].cluster = "cluster"
        sweeps.engine.open(self.entry.sweep, "pool")
        sweeps.handle(m.WorkerJoined("pool", "worker", ["GPU-0"]))
        sweeps.handle(m.Dispatch("pool"))
        [self.trial] = self.entry.sweep.running.values()
        self.key, self.outputs = self.entry.key(self.trial), folder.trial(self.trial.id).outputs(1)
        self.events = EventStore(sweeps)

    async def send(self, names):
        for name, offset in itertools.product(names, (0, 1)):
            piece = {"type": "output_piece", "key": self.key, "name": name, "offset": offset}
            await self.events.take(piece, b"x")

    async def end(self, files, **more):
        ended = {"type": "ended", "key": self.key, "age": 0, "outcome": "done", "warnings": []}
        await self.events.take({**ended, "metrics": {}, "stored": False, "files": files, **more})

    def run(self, names, **more):
        async def run():
            await self.send(names)
            await self.end(len(names), **more)

        asyncio.run(run())


@pytest.fixture
def attempt(tmp_path):
    attempt = Attempt(tmp_path.resolve())
    yield attempt
    attempt.lease.release()


def test_an_output_with_a_refused_name_is_renamed_and_its_trial_is_done(attempt):
    long = "é" * 200 + ".npy"
    attempt.run(["a", long, "a/b", "z"], arrays={"field": long, "plain": "z"})
    assert attempt.trial.state == "done"
    files = {path.name: path.read_bytes() for path in attempt.outputs.iterdir()}
    assert list(files.values()) == [b"xx"] * 4
    arrays = attempt.trial.ending["arrays"]
    assert {"a", arrays["field"], arrays["plain"]} < files.keys()
    assert arrays["field"] in attempt.entry.sweep.notes["renamed_output"].text
    assert attempt.sweeps.trouble is None


def test_files_are_synced_side_by_side_off_the_loop_and_before_the_end(attempt, monkeypatch):
    synced, together, calls = {}, threading.Barrier(16), itertools.count()

    def fsync(descriptor):
        assert threading.current_thread() is not threading.main_thread()
        if next(calls) < together.parties:
            together.wait(60)
        path = Path(os.readlink(f"/proc/self/fd/{descriptor}"))
        synced[path] = attempt.trial.state, attempt.outputs.exists()

    monkeypatch.setattr(os, "fsync", fsync)
    names = [f"{number % 5}/{number}.png" for number in range(250)]
    attempt.run(names)
    assert attempt.trial.state == "done"
    assert synced.pop(attempt.outputs.parent) == ("running", True)
    assert set(synced.values()) == {("running", False)}
    staged = attempt.outputs.with_suffix(".part")
    assert {staged / name for name in [*names, *"01234", ""]} <= synced.keys()


def test_other_tasks_run_within_a_long_batch(attempt, monkeypatch):
    async def count_turns():
        sending, turns = asyncio.create_task(attempt.send(map(str, range(100)))), 0
        while not sending.done():
            turns += 1
            await asyncio.sleep(0)
        return turns

    slow = itertools.count(time.monotonic(), 0.05)  # each look at the clock finds 50 ms gone
    monkeypatch.setattr(time, "monotonic", lambda: next(slow))
    assert asyncio.run(count_turns()) >= 200


def end_while(attempt, interrupt):
    async def run():
        await attempt.send(["model.pt"])
        ending = asyncio.create_task(attempt.end(1))
        while not syncing.is_set():
            await asyncio.sleep(0)
        interrupt()
        go_on.set()
        await ending

    def fsync(_):
        syncing.set()
        go_on.wait(60)

    syncing, go_on = threading.Event(), threading.Event()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        asyncio.run(run())


def test_an_attempt_that_was_replaced_during_the_sync_leaves_the_next_alone(attempt):
    def replace():
        attempt.sweeps.end("a", attempt.trial, "lost", 0)
        attempt.sweeps.handle(m.Dispatch("pool"))

    end_while(attempt, replace)
    assert (attempt.trial.attempt, attempt.trial.state) == (2, "running")
    assert not attempt.outputs.exists()


def test_a_sweep_that_was_deleted_during_the_sync_frees_its_device(attempt):
    end_while(attempt, lambda: setattr(attempt.entry, "gone", True))
    assert not attempt.sweeps.engine.bookings
    assert not attempt.outputs.exists()


def test_a_server_that_was_replaced_during_the_sync_publishes_nothing(attempt, tmp_path):
    with pytest.raises(LeaseLost):
        end_while(attempt, owner_file(tmp_path).with_name("epoch.1").unlink)
    assert not attempt.outputs.exists()
