"""`gpus_per_trial="auto"` through the real farm, relay and agents, in virtual time."""

import pytest

from .absence import away, come_back, outcomes

TRIALS = [5 + n / 10_000 for n in range(300)]


def until_proven(world, least):
    while not any(each["proven"] >= least for each in world.records("s", "share")):
        assert world.view("s").state == "running"
        world.wait(1)
    world.wait(1)


def test_the_relay_shares_as_proven_and_excuses_a_failure_in_a_crowd(start):
    world, crowds = start(max_gpus=2), []

    def fault(job):
        crowds.append(sum(process.job.devices == job.devices for process in world.processes))
        is_large = job.params["x"] == TRIALS[200]
        others = [p for p in world.processes if p.job.devices == job.devices and p.job is not job]
        return "GPU out of memory" if is_large and others else None

    world.fault = fault
    world.launch("s", TRIALS, gpus_per_trial="auto", retries=0)
    until_proven(world, 4)
    away(world, 20, after=0)  # by now the trials of the next step have ended
    crowds.clear()
    world.wait(400)
    assert (max(crowds), world.workers) == (4, [])
    view = come_back(world)
    assert (view.counts.done, outcomes(world)) == (300, {"done": 300, "cancelled": 1})
    assert view.usage.used_hours * 3600 == pytest.approx(sum(TRIALS) / 4, rel=0.15)
    assert view.usage.held_hours < 1.2 * view.usage.used_hours
    assert any("on each GPU" in note.text for note in view.notes)


def test_a_timeout_counts_only_a_trials_part_of_the_time(start):
    world = start(max_gpus=2)
    world.launch("s", [*TRIALS[:12], 12, *TRIALS[12:40], 900], gpus_per_trial="auto", timeout=8)
    world.wait(1000)
    view = world.view("s")
    assert (view.counts.done, view.counts.failed) == (41, 1)
    assert "timeout of 8 s" in str(view.failures)
