"""Sweeps whose folders are copied, deleted or damaged, in virtual time."""

import shutil

import pytest

from jupyter_gpufarm.errors import GpuFarmError
from jupyter_gpufarm.farm.commands import Commands


def overview(world):
    return world.loop.run("server", world.farm.overview())


def test_a_copy_of_a_running_sweep_is_paused_and_a_deleted_one_is_cancelled(world):
    seconds = [30, 31, 32, 33, 34]
    world.launch("s", seconds)
    world.wait(10)
    assert len(world.processes) == 4
    shutil.copytree(world.home.path / "s", world.home.path / "copy")
    view = world.view("copy")
    assert (view.state, view.counts.queued) == ("paused", 5)

    (world.home.path / "s").rename(world.folder / "trash")
    world.wait(10)
    assert not [*world.processes, *world.clusters]
    assert [view.name for view in world.loop.run("server", world.farm.sweeps())] == ["copy"]

    # The simulation knows these trials by the name that they were launched under.
    (world.home.path / "copy").rename(world.home.path / "s")
    world.wait(1)
    world.control("s", "resume")
    world.wait(80)
    done = [end for end in world.records("s", "end") if end["state"] == "done"]
    assert sorted(end["metrics"]["y"] for end in done) == seconds


def test_damage_is_reported_for_that_sweep_alone(world):
    world.launch("good", [1])
    world.launch("bad", [2])
    world.wait(20)
    [end] = world.records("bad", "end")
    world.stop_server(crash=False)
    (world.home.path / "bad/status.json").unlink()
    for segment in world.home.path.glob("bad/journal/*"):
        segment.write_text(segment.read_text().replace(end["trial"], "0" * len(end["trial"])))
    (torn := world.home.path / ".farm/clusters/torn.json").write_text("{")

    world.start_server()
    assert world.view("good").counts.done == 1
    assert "damaged" in overview(world).notice
    with pytest.raises(GpuFarmError, match=r"journal of .* is damaged"):
        world.view("bad")
    torn.unlink()
    world.loop.run("server", Commands(world.farm).delete("bad"))
    assert overview(world).notice is None
