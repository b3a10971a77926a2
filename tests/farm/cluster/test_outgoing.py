"""Outputs that leave while the next trial runs, in virtual time."""

from types import SimpleNamespace
from unittest import mock

import pytest

from jupyter_gpufarm.remote.disk import outgoing

SIX = [10 + n / 100 for n in range(6)]  # three for each GPU of the one worker


@pytest.fixture
def world(start):
    world = start(max_gpus=2)
    world.storing_seconds = 100
    return world


def launch(world, seconds=SIX):
    world.launch("s", seconds, storage=str(world.folder / "store"))


def outcomes(world):
    return [end["outcome"] for end in world.records("s", "end")]


@pytest.mark.parametrize("is_away", [False, True])
def test_trials_that_share_a_gpu_leave_it_before_their_outputs_are_stored(world, is_away):
    world.storing_seconds, trials = 4, [10 + n / 1000 for n in range(80)]
    world.launch("s", trials, storage=str(world.folder / "store"), gpus_per_trial="auto")
    world.wait(60)
    if is_away:
        world.stop_server(crash=False)
    world.wait(400)
    if is_away:
        world.start_server()
        world.wait(60)
    assert outcomes(world) == ["done"] * 80
    assert max(record["proven"] for record in world.records("s", "share")) > 1
    usage = world.view("s").usage
    assert 0 < usage.used_hours * 3600 < min(0.7 * sum(trials), usage.held_hours * 3600 + 1)
    assert not world.farm.runner.sweeps.engine.bookings


@pytest.mark.parametrize("server", ["stays", "restarts", "crashes", "leaves"])
@pytest.mark.parametrize("finish_alone", [True, False])
def test_trials_go_on_and_the_worker_stays_until_the_outputs_are_stored(
    world, server, finish_alone
):
    world.stop_server(crash=False)
    world.profile = world.profile.model_copy(update={"finish_alone": finish_alone})
    world.start_server()
    launch(world)
    world.wait(5 if server == "leaves" and finish_alone else 40)
    if server != "stays":
        world.stop_server(crash=server == "crashes")
    if server in ("restarts", "crashes"):
        world.start_server()
    world.wait(40)
    assert (len(world.started), world.processes, len(world.workers)) == (6, [], 1)
    assert outcomes(world) == []
    world.wait(100)
    assert world.workers == []
    if server == "leaves":
        world.start_server()
        world.wait(5)
    assert outcomes(world) == ["done"] * 6
    assert world.home.folder("s").load().used_seconds == pytest.approx(sum(SIX), abs=1)


def test_the_wait_for_the_last_outputs_counts_as_idle_time(world):
    launch(world)
    world.wait(200)
    sweep = world.home.folder("s").load()
    assert sweep.idle_seconds == pytest.approx(2 * 100, abs=15)


def test_only_so_many_trials_wait_for_their_outputs(world):
    launch(world, [1 + n / 100 for n in range(20)])
    world.wait(50)
    assert len(world.started) == 2 * (outgoing.MOST_WAITING + 1)
    world.wait(300)
    assert outcomes(world) == ["done"] * 20


def test_a_trial_keeps_its_gpu_if_the_disk_has_no_room_for_more_outputs(world):
    with mock.patch.object(outgoing, "shutil") as shutil:
        shutil.disk_usage.return_value = SimpleNamespace(free=1)
        launch(world)
        world.wait(50)
    assert len(world.started) == 2


def test_outputs_that_are_lost_with_their_worker_are_made_again(world):
    launch(world, SIX[:2])
    world.wait(50)
    world.lose_worker(*world.workers)
    world.wait(200)
    assert outcomes(world) == ["lost", "lost", "done", "done"]
    assert world.home.folder("s").load().used_seconds == pytest.approx(40, abs=1)


def test_a_cancel_keeps_the_results_that_are_on_their_way(world):
    launch(world)
    world.wait(15)
    world.control("s", "cancel")
    world.wait(150)
    assert sorted(outcomes(world)) == ["cancelled", "cancelled", "done", "done"]
    assert not world.clusters
