"""An output is larger than the room that the home has left."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from jupyter_gpufarm.errors import NotFound
from jupyter_gpufarm.farm.commands import Commands
from jupyter_gpufarm.remote.job import AttemptFolder
from jupyter_gpufarm.store.trial_folder import TrialFolder

MB = 1 << 20
MODEL = bytes(range(256)) * (12 * MB // 256)


@pytest.fixture
def disk(world, monkeypatch):
    """The trials' files may take `room` bytes. Once they do, the journal has none either."""

    class Disk:
        room = 6 * MB + 1000

        def free(self):
            files = filter(Path.is_file, world.home.path.glob("*/trials/**/*"))
            return self.room - sum(path.stat().st_size for path in files)

    def write(folder, path, offset, data):
        fits = disk.free() + max(0, (path.stat().st_size if path.exists() else 0) - offset)
        unsynced = real_write(folder, path, offset, data[: max(0, fits)])
        if len(data) > fits:
            raise OSError(errno.ENOSPC, "No space left on device")
        return unsynced

    def fsync(descriptor):
        has_reserve = "owner.json" in (path := os.readlink(f"/proc/self/fd/{descriptor}"))
        if disk.free() <= 0 and not has_reserve and not path.endswith(".farm"):
            raise OSError(errno.ENOSPC, "No space left on device")
        real_fsync(descriptor)

    disk, real_write, real_fsync = Disk(), TrialFolder.write, os.fsync
    with monkeypatch.context() as patch:
        patch.setattr(TrialFolder, "write", write)
        patch.setattr(os, "fsync", fsync)
        yield disk


@pytest.fixture
def stuck(world, disk):
    """The sweep `big` has filled the disk, and `other` waits behind it."""
    world.launch("big", [3])
    world.launch("other", [4, 5, 6, 7, 8])
    world.wait(2.5)
    [process] = [each for each in world.processes if each.job.params["x"] == 3]
    (AttemptFolder(Path(process.job.folder)).outputs / "model.pt").write_bytes(MODEL)
    world.wait(8)
    assert disk.free() == 0


def delete(world, name):
    world.loop.run("server", Commands(world.farm).delete(name))


def states(world, name):
    return [end["state"] for end in world.records(name, "end")]


def assert_the_rest_goes_on(world):
    world.wait(60)
    assert states(world, "other") == ["done"] * 5
    assert world.farm.runner.sweeps.trouble is None
    assert world.farm.is_idle
    assert not list(world.home.path.rglob("*.part"))


def test_the_message_names_the_file_and_the_ways_out(world, disk, stuck):
    message = world.farm.runner.sweeps.trouble
    for words in ("'model.pt' of sweep 'big'", "Free some space", "cancel 'big'", "`storage`"):
        assert words in message
    disk.room = 20 * MB
    assert_the_rest_goes_on(world)
    [model] = world.home.path.rglob("model.pt")
    assert model.read_bytes() == MODEL


@pytest.mark.parametrize("restart", ["never", "before", "after"])
def test_a_cancel_discards_it(world, stuck, restart):
    if restart == "before":
        world.stop_server(crash=False)
        world.start_server()
    world.control("big", "cancel")
    if restart == "after":
        world.wait(0.3)
        world.stop_server(crash=True)
        world.start_server()
    assert_the_rest_goes_on(world)
    assert states(world, "big") == ["cancelled"]
    assert not list(world.home.path.rglob("model.pt"))


def test_a_trial_that_lost_its_file_to_a_cancel_runs_again_at_a_resume(world, stuck):
    world.control("big", "cancel")
    world.control("big", "resume")
    assert_the_rest_goes_on(world)
    assert states(world, "big") == ["queued", "done"]
    assert not list(world.home.path.rglob("model.pt"))


def test_a_file_that_is_removed_by_hand_is_not_published_with_a_gap(world, disk):
    disk.room = 10 * MB
    world.launch("big", [3])
    world.wait(2.5)
    (AttemptFolder(Path(world.processes[0].job.folder)).outputs / "model.pt").write_bytes(MODEL)
    world.wait(8)
    shutil.rmtree(*world.home.path.rglob("outputs.part"))
    world.wait(60)
    assert states(world, "big") == ["queued", "done"]
    assert not list(world.home.path.rglob("model.pt"))


def test_a_lost_attempt_leaves_no_half_file(world, stuck):
    world.loop.run(None, next(iter(world.clusters.values())).shutdown())
    world.wait(60)
    assert states(world, "big") == ["queued", "done"]
    assert not list(world.home.path.rglob("*.part"))


def test_pause_cancel_and_delete_need_no_room_at_all(world, disk, stuck):
    disk.room = 0
    world.control("big", "pause")
    world.control("big", "cancel")
    world.wait(5)
    delete(world, "big")
    assert not (world.home.path / "big").exists()
    assert [view.name for view in world.loop.run("server", world.farm.sweeps())] == ["other"]
    with pytest.raises(NotFound):
        world.control("big", "resume")
    disk.room = MB
    assert_the_rest_goes_on(world)
    assert not (world.home.path / "big").exists()


def test_a_name_is_free_as_soon_as_its_cancelled_sweep_is_deleted(world):
    world.launch("a", [100])
    world.wait(3)
    world.control("a", "cancel")
    delete(world, "a")
    assert not world.processes
    world.launch("a", [1])
    world.wait(10)
    assert states(world, "a") == ["done"]
