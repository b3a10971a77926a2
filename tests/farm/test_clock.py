"""The machine's clock jumps by hours while the server runs."""

import time

import pytest

pytestmark = pytest.mark.parametrize("hours", [-5, 5])


async def view(world, name):
    return world.farm.view(await world.farm.entry(name))


def test_a_jump_costs_no_gpu_hours_and_kills_no_trial(world, hours):
    world.launch("a", [20, 21, 22, 23, 24], max_gpu_hours=1)
    world.wait(10)
    world.loop.jump = hours * 3600
    world.wait(1)
    assert 0 < world.loop.run("server", view(world, "a")).usage.held_hours < 4 * 11 / 3600
    world.wait(60)
    ends = world.records("a", "end")
    assert [end["outcome"] for end in ends] == ["done"] * 5
    assert [end["seconds"] for end in ends] == pytest.approx([20, 21, 22, 23, 24], abs=1)
    assert world.loop.run("server", view(world, "a")).usage.held_hours < 4 * 71 / 3600


def test_an_idle_cluster_lingers_as_long_as_ever(world, hours):
    world.launch("a", [1])
    while not world.records("a", "end"):
        world.wait(0.1)
    world.wait(0.5)
    world.loop.jump = hours * 3600
    world.wait(0.5)
    assert world.clusters
    world.wait(3)
    assert not world.clusters


def test_a_launch_on_an_idle_server_is_dated_by_the_new_time(world, hours):
    async def age():
        return time.time() - (await view(world, "a")).created

    world.loop.jump = hours * 3600
    world.launch("a", [1])
    assert world.loop.run("server", age()) == pytest.approx(0, abs=1)
