"""Sizes in the list of sweeps, and the warning that outputs won't fit."""

import asyncio
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from jupyter_gpufarm.farm.housekeeping import sizes
from jupyter_gpufarm.store.journal import Journal
from tests.e2e.rig import FORMATS

NAME = "n" * 60  # which is also the output of each of its trials


def listed(world):
    return {view.name: view.size for view in world.loop.run("server", world.farm.sweeps())}


def on_disk(world, name, pattern="**/*"):
    files = filter(Path.is_file, (world.home.path / name).glob(pattern))
    return sum(file.stat().st_size for file in files if file.name != "status.json")


def warnings_of(world, name):
    return [note.text for note in world.view(name).notes if "may not fit" in note.text]


def test_a_list_is_up_to_date_while_a_sweep_runs_and_a_restart_counts_nothing(world, monkeypatch):
    world.launch("a", [1, 1.5, 60])
    world.wait(8)
    assert listed(world) == {"a": on_disk(world, "a")}
    world.wait(100)
    size = listed(world)["a"]
    assert size == pytest.approx(on_disk(world, "a"), abs=200)  # the journal has had idle time
    world.stop_server(crash=False)
    monkeypatch.setattr(sizes, "bytes_in", pytest.fail)
    world.start_server()
    assert (listed(world)["a"], world.view("a").size, listed(world)["a"]) == (size,) * 3


@pytest.mark.parametrize("stored", FORMATS[:2], ids=lambda path: path.name)
def test_an_older_sweep_is_counted_once_without_its_journal(world, stored, monkeypatch):
    shutil.copytree(stored / "finished", world.home.path / "old")
    size, status = listed(world)["old"], world.home.path / "old" / "status.json"
    assert size >= on_disk(world, "old") > 0
    world.stop_server(crash=False)
    saved = json.loads(status.read_text())
    del saved["size"], saved["stored_size"]
    status.write_text(json.dumps(saved))
    size = on_disk(world, "old") + status.stat().st_size
    monkeypatch.setattr(Journal, "read", pytest.fail)
    world.start_server()
    assert listed(world)["old"] == json.loads(status.read_text())["size"] == size


def test_a_list_does_not_wait_for_a_slow_count(world, monkeypatch):
    monkeypatch.setattr(sizes.Sizes, "_count_stored", lambda *_: asyncio.sleep(1000))
    shutil.copytree(FORMATS[0] / "finished", world.home.path / "old")
    assert listed(world) == {"old": None}
    before = world.loop.time()
    assert listed(world) == {"old": None}
    assert world.loop.time() == before


def test_the_first_result_warns_and_then_a_launch_of_the_same_code_does(world, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=1000, free=200))
    world.launch(NAME, [1, 20, 21, 22, 23, 24])
    assert not warnings_of(world, NAME)
    world.wait(5)
    [text] = warnings_of(world, NAME)
    for words in ("the results so far", "the 5 to come", "200 B is free", "`storage`", "prune"):
        assert words in text
    world.wait(100)
    assert not warnings_of(world, NAME)  # it has finished
    world.launch("few", [1, 2, 3])
    assert not warnings_of(world, "few")
    world.launch("many", [1, 2, 3, 4])
    [text] = warnings_of(world, "many")
    assert f"sweep '{NAME}', each trial leaves 60 B, so the 4 to come need 240 B" in text
