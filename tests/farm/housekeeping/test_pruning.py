"""Which outputs `prune` deletes, and what it does when things go wrong."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.farm.housekeeping.pruning import Pruner, choose
from jupyter_gpufarm.spec.api.prune_models import PruneRequest
from jupyter_gpufarm.store.trial_folder import TrialFolder
from tests.core.bench import Bench
from tests.e2e.rig import FORMATS


def prune(world, keep, name="a", **more):
    return world.loop.run("server", Pruner(world.farm).prune(name, PruneRequest(keep=keep, **more)))


def with_outputs(world):
    """The `x` of each trial of sweep `a` that has an output."""
    sweep = world.home.folder("a").load()
    files = (world.home.path / "a").glob("trials/*/*/outputs/*")
    return sorted(sweep.configs[sweep.trials[file.parts[-4]].config]["x"] for file in files)


def others(folder):
    files = filter(Path.is_file, folder.glob("trials/**/*"))
    return {file: file.read_bytes() for file in files if "outputs" not in file.parts}


@pytest.fixture
def finished(world):
    world.launch("a", [1, 2, 3], maximize="y", seeds=2)
    world.wait(60)


def test_the_best_stay_and_so_does_all_but_outputs(world, finished):
    before, usage = others(world.home.path / "a"), world.view("a").usage
    assert prune(world, 1, dry_run=True).trials == 4
    assert prune(world, 9).trials == 0
    assert len(with_outputs(world)) == 6
    world.launch("holds the cluster", [1])
    world.wait(3.5)
    pruned = prune(world, 1)
    assert (pruned.trials, pruned.freed, pruned.kept) == (4, 4, ["x=3"])
    assert with_outputs(world) == [3, 3]
    assert others(world.home.path / "a") == before
    world.wait(60)
    world.stop_server(crash=False)
    world.start_server()
    assert (prune(world, 1).trials, len(world.records("a", "prune"))) == (0, 1)
    assert world.view("a").usage == usage
    assert prune(world, 0).freed == 2


def test_a_configuration_with_trials_to_run_keeps_its_outputs_and_takes_no_place(world):
    world.launch("a", [1, 2, 30, 40], maximize="y", seeds=2, max_gpus=1)
    while world.view("a").counts.done < 6:
        world.wait(1)
    pruned = prune(world, 1)
    assert (pruned.kept, pruned.waiting) == (["x=2"], 2)
    assert with_outputs(world) == [2, 2, 30, 40]
    world.wait(200)
    assert with_outputs(world) == [2, 2, 30, 30, 40, 40]


def test_a_configuration_that_a_retry_may_make_the_winner_keeps_its_outputs():
    bench = Bench()
    sweep = bench.open("a", {"x": [1, 2, 3, 4]}, 2, maximize="y")
    bench.run(sweep, lambda c, seed: None if seed and c["x"] in (1, 4) else {"y": c["x"]})
    trials, pruned = choose(sweep, 1)
    assert (pruned.kept, pruned.waiting) == (["x=3"], 1)
    assert {sweep.configs[trial.config]["x"] for trial in trials} == {1, 2}


@pytest.mark.parametrize(("goal", "words"), [({}, "no goal"), ({"maximize": "z"}, "finite z")])
def test_with_no_best_only_keeping_none_is_allowed(world, goal, words):
    world.launch("a", [1, 2], **goal)
    world.wait(60)
    with pytest.raises(InvalidSweep, match=words):
        prune(world, 1)
    assert (with_outputs(world), world.records("a", "prune")) == ([1, 2], [])
    prune(world, 0)
    assert with_outputs(world) == []


def test_a_cancelled_trial_still_resumes_from_its_checkpoint(world):
    world.saves = True
    world.launch("a", [1, 200])
    world.wait(130)
    world.control("a", "cancel")
    world.wait(20)
    assert prune(world, 0).trials == 2
    world.control("a", "resume")
    world.wait(300)
    assert world.records("a", "end")[-1]["metrics"]["first"] == 2
    assert prune(world, 0, dry_run=True).trials == 1
    assert with_outputs(world) == [200]


def test_a_second_call_deletes_what_the_first_could_not(world, finished, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(TrialFolder, "prune", refuse)
        with pytest.raises(OSError, match="Input/output"):
            prune(world, 1)
    world.stop_server(crash=True)
    world.start_server()
    assert len(world.records("a", "prune")[0]["trials"]) == 4
    assert prune(world, 1).freed == 4
    assert with_outputs(world) == [3, 3]


@pytest.mark.parametrize("seconds", [2.5, 60], ids=["open", "stored"])
def test_it_works_on_a_disk_that_has_no_room_for_the_journal(world, monkeypatch, seconds):
    def fsync(descriptor):
        if len(list(world.home.path.glob("a/trials/*/*/outputs"))) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    world.launch("a", [0.1, 0.2], maximize="y")
    world.wait(seconds)
    assert ("a" in world.farm.runner.sweeps.entries) == (seconds < 60)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        prune(world, 1)
    assert (with_outputs(world), len(world.records("a", "prune"))) == ([0.2], 1)
    assert world.farm.runner.sweeps.trouble is None


@pytest.mark.parametrize("stored", FORMATS[:2], ids=lambda path: path.name)
def test_an_older_sweep_is_pruned(world, stored):
    folder = shutil.copytree(stored / "finished", world.home.path / "old")
    before = others(folder)
    assert prune(world, 1, "old").freed > 0
    assert len(list(folder.glob("trials/*/*/outputs"))) == 4  # of the best, and of lr=3, to retry
    assert others(folder) == before
    assert sum(bool(t.pruned) for t in world.home.folder("old").load().trials.values()) == 2
