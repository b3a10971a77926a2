"""The helper process, and counting and freeing files, in a `storage` that is a folder."""

import asyncio
import contextlib
import os
import signal
import sys

import psutil
import pytest

from jupyter_gpufarm.remote import storage
from tests.standins.ledger import is_running, wait_for


def test_only_the_named_outputs_and_checkpoints_are_freed(tmp_path):
    root = tmp_path / "runs [1]"
    going = ["a/attempt-1/outputs/sub/m*.pt", "a/checkpoint-1-1.tar", "a/checkpoint-1-1.json"]
    staying = ["a/attempt-1/log.txt", "a/attempt-10/outputs/checkpoint-5", "ab/checkpoint-1-1.tar"]
    for file in (root / name for name in going + staying):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("12345")
    names = ["a/attempt-1/outputs", "a/attempt-2/outputs", "a/checkpoint-"]
    steps = [["size", ""], ["free", *names], ["free", *names], ["size", ""]]
    assert asyncio.run(storage.run(sys.executable, {}, str(root), steps, 60)) == [30, 15, 0, 15]
    assert all((root / name).exists() for name in staying)
    assert not (root / "a/attempt-1/outputs").exists()


def helpers_now():
    return {child.pid for child in psutil.Process().children() if "-P" in _words(child)}


def _words(process):
    with contextlib.suppress(psutil.Error):
        return process.cmdline()
    return []


def test_one_helper_serves_many_requests_and_a_seal_follows_only_whole_puts(tmp_path):
    (file := tmp_path / "file").write_text("data")
    puts = [["put", str(file), f"many/{n}"] for n in range(100)]
    (tmp_path / "bad" / "many" / "7").mkdir(parents=True)

    async def run(helpers):
        def store(place):
            steps = [*puts, ["seal", str(file), "done"]]
            return helpers.run(sys.executable, {}, str(tmp_path / place), steps, 60)

        before = helpers_now()
        await asyncio.gather(store("a"), store("b"))
        [pid] = helpers_now() - before
        await store("c")
        assert helpers_now() - before == {pid}
        os.kill(pid, signal.SIGKILL)
        await store("d")
        with pytest.raises(storage.StorageError, match="IsADirectoryError"):
            await store("bad")
        await helpers.close()

    asyncio.run(run(storage.Helpers()))
    assert sorted(path.parent.name for path in tmp_path.glob("*/done")) == list("abcd")
    assert [path.read_text() for path in tmp_path.glob("[a-d]/many/*")] == ["data"] * 400


def test_a_helper_that_hangs_is_killed_and_the_next_request_gets_a_new_one(tmp_path):
    os.mkfifo(tmp_path / "hangs")

    async def run(helpers):
        def ask(step, timeout):
            return helpers.run(sys.executable, {}, str(tmp_path), [step], timeout)

        before = helpers_now()
        assert await ask(["list", ""], 60) == [["hangs"]]
        [pid] = helpers_now() - before
        with pytest.raises(storage.StorageError, match="no answer"):
            await ask(["get", "hangs", os.devnull], 0.2)
        assert await ask(["list", ""], 60) == [["hangs"]]
        await helpers.close()
        return pid

    pid = asyncio.run(run(storage.Helpers()))
    wait_for(lambda: not is_running(pid), "the helper to end")
