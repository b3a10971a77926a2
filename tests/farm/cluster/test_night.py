"""What the relay and the agents do while the server is away, in virtual time."""

import re
from collections import Counter
from unittest import mock

import pytest

from jupyter_gpufarm.remote.agent.blobs import Blobs
from jupyter_gpufarm.remote.gpu import devices
from jupyter_gpufarm.remote.relay import dask_internals, packs

from . import in_memory
from .absence import NIGHT, away, come_back, outcomes

FORTY = [5 + n / 100 for n in range(40)]


@pytest.mark.parametrize("crash", [True, False])
def test_the_whole_queue_runs_once_and_the_workers_go(start, crash):
    world = start()
    world.launch("s", FORTY)
    away(world, crash=crash)
    assert (len(world.started), world.workers) == (40, [])
    view = come_back(world)
    assert (view.state, view.counts.done, world.started.total()) == ("finished", 40, 40)
    assert view.usage.used_hours * 3600 == pytest.approx(sum(FORTY), rel=0.02)
    assert world.records("s", "recall")
    assert not world.clusters


def test_a_server_that_returns_midway_takes_over(start):
    world = start()
    world.launch("s", FORTY)
    away(world, 25)
    assert 0 < come_back(world).counts.queued < 30
    world.wait(NIGHT)
    assert outcomes(world) == {"done": 40}
    assert world.started.total() == 40


def test_workers_that_come_late_or_replace_others_get_files_and_work(start):
    world = start()
    world.boot_seconds = 30
    world.launch("s", FORTY)
    away(world, 42)
    world.lose_worker(world.workers[0])
    world.wait(NIGHT)
    assert come_back(world).counts.done == 40
    assert outcomes(world) == {"done": 40, "lost": 2}


def test_a_lost_trial_goes_on_from_its_checkpoint_with_no_server(start):
    world = start()
    world.saves = True
    world.launch("s", [200])
    away(world, 120)
    world.lose_worker(world.workers[0])
    world.wait(NIGHT)
    assert not world.workers
    come_back(world)
    assert world.records("s", "end")[-1]["metrics"]["first"] == 2


def test_the_server_gets_the_checkpoint_that_was_saved_while_it_was_away(start):
    world = start()
    world.saves = True
    world.launch("s", [200])
    away(world, 120)
    come_back(world)
    world.loop.run(None, next(iter(world.clusters.values())).shutdown())
    world.wait(NIGHT)
    assert world.records("s", "end")[-1]["metrics"]["first"] == 2


def test_max_gpus_and_timeout_hold(start):
    world = start()
    world.launch("s", [*FORTY[:6], 1000], max_gpus=1, timeout=20)
    away(world, 0)
    for _ in range(100):
        world.wait(1)
        assert len(world.processes) <= 1
    assert not world.workers
    come_back(world)
    assert [end.get("cause") for end in world.records("s", "end")] == [None] * 6 + ["timeout"]


@pytest.mark.parametrize("finish_alone", [True, False])
@pytest.mark.parametrize("seconds", [FORTY, [1e6]])
def test_the_budget_holds(start, seconds, finish_alone):
    world = start(finish_alone=finish_alone)
    world.launch("s", seconds, max_gpu_hours=120 / 3600)
    away(world)
    assert not world.workers
    assert 0 < world.gpu_seconds["s"] <= 120
    come_back(world)
    world.wait(NIGHT)
    view = world.view("s")
    assert (view.state, view.budget.spent) == ("paused", True)
    assert 40 < world.gpu_seconds["s"] <= 120


def test_a_hung_trial_is_ended_only_once_nobody_is_there(start):
    world = start(stall_after=30)
    world.saves = True
    world.launch("s", [1e6])
    world.wait(200)
    assert world.processes
    away(world, 60)
    assert not world.workers
    (failure,) = come_back(world).failures
    assert "computed nothing for 30 s" in failure.message


def test_a_stalled_trial_has_a_warning_until_it_ends(start):
    world = start(stall_after=30)
    world.launch("s", [1e6])
    world.wait(20)
    assert "may be stuck" not in str(world.view("s").notes)
    world.wait(40)
    assert "may be stuck" in str(world.view("s").notes)
    world.control("s", "cancel")
    world.wait(5)
    assert "may be stuck" not in str(world.view("s").notes)


def test_without_finish_alone_workers_go_as_they_fall_idle_and_results_wait(start):
    world = start(finish_alone=False)
    world.launch("s", [20, 21, 100, 101, 5])
    away(world, 60)
    assert (len(world.workers), len(world.processes)) == (1, 2)
    world.wait(NIGHT)
    assert (world.workers, world.started.total()) == ([], 4)
    assert come_back(world).counts.done == 4
    world.wait(30)
    assert outcomes(world) == {"done": 5}


@pytest.mark.parametrize("verb", ["pause", "cancel"])
def test_a_paused_or_cancelled_sweep_lends_nothing(start, verb):
    world = start()
    world.launch("s", FORTY)
    world.wait(4)
    world.control("s", verb)
    away(world, after=0)
    assert (world.started.total(), world.workers) == (4, [])


@pytest.mark.parametrize(
    ("settings", "options", "why"),
    [
        ({"finish_alone": False}, {}, "`finish_alone` off"),
        ({}, {"minimize": "y", "early_stop": True}, "early stopping needs"),
        ({}, {"minimize": "y", "target": 0}, "a target needs"),
    ],
)
def test_what_needs_the_server_waits_for_it_and_the_view_says_so(start, settings, options, why):
    world = start(**settings)
    world.launch("s", FORTY, **options)
    world.wait(4)
    told = world.view("s").unattended
    assert not told.safe
    assert told.detail.startswith("36 queued trials would wait")
    assert why in told.detail
    away(world, after=0)
    assert (world.started.total(), world.workers) == (4, [])


def test_it_is_safe_to_leave_only_once_the_cluster_has_the_queue(start):
    world = start()
    world.launch("s", FORTY)
    assert world.view("s").unattended.headline == "Not yet safe to leave"
    while not world.view("s").unattended.safe:
        world.wait(0.01)
    away(world, after=0)
    assert len(world.started) == 40


def test_files_that_the_relay_cannot_keep_still_reach_workers(start):
    world = start()
    with mock.patch.object(packs, "LIMIT", 0):
        world.launch("s", FORTY)
        world.wait(4)
        assert "too large" in world.view("s").unattended.detail
        away(world, after=0)
    assert come_back(world).counts.done == 40


def test_no_trial_starts_when_results_have_nowhere_to_go(start):
    world = start()
    world.launch("s", FORTY)
    with mock.patch("jupyter_gpufarm.remote.relay.autopilot.SPOOL", 60_000):
        away(world)
    assert 4 < len(world.started) < 40
    assert not world.workers
    come_back(world)
    world.wait(NIGHT)
    assert outcomes(world) == {"done": 40}


@pytest.mark.parametrize("is_away", [False, True])
@pytest.mark.parametrize("retries", [0, 1])
def test_a_bad_gpu_is_set_aside_and_costs_no_trial(start, is_away, retries):
    world = start()
    world.fault = lambda job: "Odd words" * (job.devices == [f"{world.workers[0]}-gpu-1"])
    world.launch("s", FORTY, retries=retries)
    if is_away:
        away(world, after=0.9, crash=False)
        assert sum(world.gpu_seconds.values()) > sum(FORTY)
        come_back(world)
    else:
        world.wait(NIGHT)
    view = world.view("s")
    assert (view.counts.done, view.counts.failed) == (40, 0)
    assert outcomes(world)["failed"] <= 6
    (note,) = (note.text for note in view.notes if "set aside" in note.text)
    assert "-gpu-1" in note


@pytest.mark.parametrize("is_away", [False, True])
def test_a_sweep_that_breaks_midway_pauses_and_a_resume_runs_its_failures_again(start, is_away):
    world = start()
    world.fault = lambda job: "Token expired" * (world.started.total() > 10)
    world.launch("s", [2 + n / 1000 for n in range(200)])
    if is_away:
        away(world, after=3, crash=False)
        assert not world.workers
        come_back(world)
    else:
        world.wait(NIGHT)
    view = world.view("s")
    assert (view.state, view.counts.done) == ("paused", 10)
    assert len({trial for _, trial, _ in world.started if "canary" not in trial}) <= 10 + 15
    world.fault = lambda job: None
    world.control("s", "resume")
    world.wait(NIGHT)
    assert world.view("s").counts.done == 200


@pytest.mark.parametrize("is_away", [False, True])
def test_a_sweep_whose_larger_values_all_fail_runs_to_its_end(start, is_away):
    world = start()
    world.fault = lambda job: "Too large" * (job.params["x"] >= FORTY[10])
    world.launch("s", FORTY)
    if is_away:
        away(world, after=3, crash=False)
        assert len({trial for _, trial, _ in world.started}) == 40 + 1  # and one canary
        come_back(world)
    else:
        world.wait(100)
    view = world.view("s")
    assert (view.state, view.counts.done, view.counts.failed) == ("finished", 10, 30)
    assert world.home.folder("s").load().counts == Counter(done=10, failed=30)


def test_a_worker_that_cannot_write_a_file_does_not_stop_the_queue(start):
    world = start()
    world.boot_seconds = 15
    world.launch("s", FORTY, retries=1)
    write, errors = Blobs.put, [OSError("No space left on device")]

    def put(*args):
        if errors:
            raise errors.pop()
        write(*args)

    with mock.patch.object(Blobs, "put", put):
        away(world, crash=False)
    assert not errors
    assert come_back(world).counts.done == 40


def test_sweeps_that_have_finished_bear_none_of_a_budgets_idle_time(start):
    world, held = start(), 0
    world.launch("s", [1e6], max_gpu_hours=300 / 3600)
    for name in "abc":
        world.launch(name, [8], gpus_per_trial=0.25)
    away(world, 0, crash=False)
    for _ in range(300):
        world.wait(1)
        held += 2 * len(world.workers)
    assert held <= 300 + 30  # the others had their share
    assert come_back(world).usage.held_hours * 3600 > 250


def test_a_checkpoint_that_the_relay_cannot_keep_is_warned_of(start):
    world = start()
    world.saves = True
    with mock.patch.object(packs, "LIMIT", 10):
        world.launch("s", [200])
        away(world, crash=False)
    assert any("checkpoints were skipped" in note.text for note in come_back(world).notes)


def test_a_frozen_worker_is_treated_as_lost(start):
    world = start()
    world.launch("s", FORTY[:4])
    world.wait(4)
    (cluster,) = world.clusters.values()
    cluster.freeze(frozen := world.workers[0])
    world.wait(100)
    assert frozen not in world.workers
    assert outcomes(world) == {"done": 4, "lost": 2}
    assert any("stopped answering" in note.text for note in world.view("s").notes)


def test_an_error_in_the_relays_loop_does_not_keep_the_workers(start, capsys):
    world = start()
    world.launch("s", FORTY[:4])
    with mock.patch.object(dask_internals.DaskInternals, "show_activity", side_effect=KeyError):
        away(world)
    assert not world.workers
    assert "KeyError" in capsys.readouterr().err


def test_a_wait_for_workers_counts_as_progress_until_start_timeout(start):
    world = start(start_timeout=200)
    world.boot_seconds = 1e6

    async def is_progressing():
        return world.farm.is_progressing

    world.launch("s", [1])
    world.wait(150)
    assert world.loop.run("server", is_progressing())
    world.wait(100)
    assert not world.loop.run("server", is_progressing())


def test_when_no_worker_comes_the_sweep_says_why_and_pauses(start):
    world = start(start_timeout=100)
    world.boot_seconds = 1e6
    world.launch("s", FORTY)
    world.wait(120)
    view = world.view("s")
    assert (view.state, world.clusters) == ("paused", {})
    assert re.search(r"0 of 2 workers after .*Likely causes: .*quota", view.reason)


def test_a_request_that_brings_no_worker_is_withdrawn_with_no_server(start):
    world = start(start_timeout=100)
    world.boot_seconds = 1e6
    world.launch("s", [1])
    away(world, 80)
    assert world.clusters
    world.wait(60)
    assert not world.clusters


@pytest.mark.parametrize("hours", [5, -5])
def test_a_clock_that_was_changed_between_two_servers_costs_no_budget(start, hours):
    world = start()
    world.launch("s", [20, 100], max_gpu_hours=4)
    away(world, 40)
    with mock.patch.object(in_memory, "EPOCH", in_memory.EPOCH + hours * 3600):
        come_back(world)
        world.wait(NIGHT)
        view = world.view("s")
    assert view.counts.done == 2
    assert view.usage.used_hours * 3600 == pytest.approx(120, abs=2)
    assert view.usage.held_hours * 3600 < 300


def test_a_login_days_later_shows_the_results_and_pauses_only_what_had_stopped(start):
    world = start()
    world.launch("s", FORTY)
    world.launch("t", FORTY, minimize="y", target=0)
    away(world)
    with mock.patch.object(in_memory, "EPOCH", in_memory.EPOCH + 3 * 24 * 3600):
        assert come_back(world).counts.done == 40
        assert "over a day ago" in world.view("t").reason
    assert not world.workers


def test_a_silent_trial_counts_as_progress_only_while_it_computes(start):
    world = start(stall_after=30)

    async def is_progressing():
        return world.farm.is_progressing

    with mock.patch.object(devices, "sample", return_value=devices.Reading(utilization=90)):
        world.launch("s", [1e6])
        world.wait(200)
        assert world.loop.run("server", is_progressing())
    world.wait(60)
    assert not world.loop.run("server", is_progressing())
