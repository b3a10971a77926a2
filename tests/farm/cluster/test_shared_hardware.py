"""Time-sliced and exclusive GPUs through the real farm, relay and agents, in virtual time."""

from collections import Counter
from unittest import mock

import pytest

from jupyter_gpufarm.farm.views import cluster_views
from jupyter_gpufarm.remote.agent import allocation
from jupyter_gpufarm.remote.gpu import devices

from . import simulation
from .absence import away, come_back, outcomes
from .in_memory import HOST

TRIALS = [5 + n / 100 for n in range(24)]


@pytest.fixture
def site(start):
    """`site(...)` gives a world, and the most trials that there were at once, by "all" and GPU."""

    def make(gpus, host=HOST.get, is_exclusive=False, **profile):
        world, most = start(**{"gpus_per_worker": 1, **profile}), Counter()

        def count(job):
            jobs = [process.job for process in world.processes]
            most["all"] = max(most["all"], len(jobs))
            most["one"] = max(most["one"], sum(each.devices == job.devices for each in jobs))

        def discover():
            # The world checks bookings by the names that trials get, so those tell slices apart.
            return [devices.Device(name, f"{name} of {host()}", "Stand-in") for name in gpus()]

        world.fault, about = count, allocation.about
        for owner, name, value in [
            (devices, "discover", discover),
            (devices, "sample", lambda _: devices.Reading(is_exclusive=is_exclusive)),
            (allocation, "about", lambda worker: {**about(worker), "host": host()}),
        ]:
            world._stack.enter_context(mock.patch.object(owner, name, value))
        return world, most

    return make


def own_gpus():
    return [gpu.id for gpu in simulation._gpus()]


@pytest.mark.parametrize(("share", "at_once"), [(1, 4), (0.5, 8)])
def test_each_time_slice_runs_its_own_trials_with_and_without_the_server(site, share, at_once):
    world, most = site(lambda: ["GPU-a"])
    world.launch("s", [2 * x for x in TRIALS], gpus_per_trial=share)
    world.wait(8)
    shown = cluster_views.devices(world.farm.runner)
    assert [len(view.trials) for view in shown] == [at_once / 4] * 4
    assert all(view.shared for view in shown)
    assert any("time slices of the same GPU" in note.text for note in world.view("s").notes)
    away(world, 0, after=0)
    most.clear()
    world.wait(400)
    assert (most["all"], world.workers) == (at_once, [])
    view = come_back(world)
    assert outcomes(world) == {"done": 24}
    assert view.usage.used_hours * 3600 == pytest.approx(2 * sum(TRIALS) * share, rel=0.05)


def test_time_slices_in_a_crowd_are_booked_apart(site):
    world, most = site(lambda: ["GPU-a"], max_gpus=2)
    world.launch("s", [5 + n / 1000 for n in range(80)], gpus_per_trial="auto")
    world.wait(300)
    assert outcomes(world) == {"done": 80}
    assert most["all"] == 2 * most["one"] > 2


@pytest.mark.parametrize(
    ("gpus", "host", "at_once"),
    [(["GPU-a"], lambda: "node", 1), (["GPU-a", "GPU-b"], HOST.get, 2)],
    ids=["on one host", "containers that see more than they asked for"],
)
def test_workers_that_were_not_granted_a_gpu_never_share_it(site, gpus, host, at_once):
    world, most = site(lambda: gpus, host)
    world.launch("s", TRIALS)
    away(world, after=20)
    come_back(world)
    assert (most["all"], outcomes(world)) == (at_once, {"done": 24})


@pytest.mark.parametrize("share", [0.25, "auto"])
def test_an_exclusive_gpu_runs_one_trial_at_a_time_within_the_limit(site, share):
    world, most = site(own_gpus, is_exclusive=True, gpus_per_worker=2)
    world.launch("s", TRIALS, gpus_per_trial=share, max_gpus=1)
    world.wait(20)
    assert any("exclusive-process mode" in note.text for note in world.view("s").notes)
    away(world, after=0)
    come_back(world)
    assert (most, outcomes(world)) == ({"all": 1, "one": 1}, {"done": 24})


def test_fractions_of_exclusive_gpus_get_a_worker_each(site):
    world, most = site(lambda: own_gpus()[:1], is_exclusive=True)
    world.launch("s", [30, 31, 32, 33], gpus_per_trial=0.25)
    world.wait(60)
    assert (most, outcomes(world)) == ({"all": 4, "one": 1}, {"done": 4})
