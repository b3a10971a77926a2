"""Trials that span workers, devices that others use, and workers that run out of time."""

import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.scheduling.scaling import GiveUp, Resize, wanted
from tests.core.bench import Bench

SEEDED = settings(derandomize=True, deadline=None, database=None)
SIZES = st.lists(st.integers(1, 8), min_size=1, max_size=6)


def with_workers(sizes, **profile):
    bench = Bench(**{"gpus_per_worker": 8, "max_gpus": 64, **profile})
    for index, size in enumerate(sizes):
        bench.join(f"w{index}", *(f"w{index}-{gpu}" for gpu in range(size)))
    return bench


def shape(trial):
    return [len(devices) for devices in trial.placement.split().values()]


@SEEDED
@given(sizes=SIZES, gpus=st.integers(1, 30))
@example(sizes=[2, 8, 2, 8], gpus=20)
def test_a_trial_gets_all_its_gpus_on_the_fewest_workers_or_none(sizes, gpus):
    bench = with_workers(sizes)
    bench.open(gpus_per_trial=gpus, launcher="torch")
    started = bench.dispatch()
    if sum(sizes) < gpus:
        assert (started, bench.engine.bookings) == ([], {})
        return
    [trial] = started
    counts = range(1, len(sizes) + 1)
    fewest = next(n for n in counts if max(map(sum, itertools.combinations(sizes, n))) >= gpus)
    assert (len(set(trial.placement.devices)), len(shape(trial))) == (gpus, fewest)
    for worker, devices in trial.placement.split().items():
        assert set(devices) <= set(bench.pool.workers[worker].devices)


@pytest.mark.parametrize(
    ("gpus", "workers"), [(20, ["w1", "w3", "w0", "w2"]), (10, ["w1", "w0"]), (2, ["w0"])]
)
def test_the_last_part_leaves_large_workers_whole(gpus, workers):
    bench = with_workers([2, 8, 2, 8])
    bench.open(gpus_per_trial=gpus, launcher="mpi")
    [trial] = bench.dispatch()
    assert list(trial.placement.split()) == workers
    assert gpus != 20 or shape(trial) == [8, 8, 2, 2]


@SEEDED
@given(sizes=SIZES, small=st.sampled_from([0.4, 1]), data=st.data())
def test_small_trials_starve_no_big_one_and_big_ones_do_not_deadlock(sizes, small, data):
    bench = with_workers(sizes)
    stream = bench.open("small", {"x": range(400)}, gpus_per_trial=small)
    at_first = len(bench.dispatch())
    big = [
        bench.open(name, gpus_per_trial=data.draw(st.integers(1, sum(sizes))), launcher="torch")
        for name in ("a", "b")
    ]
    while any(sweep.state == "running" for sweep in big):
        running = [(sweep, t) for sweep in (stream, *big) for t in sweep.running.values()]
        bench.end(*data.draw(st.sampled_from(running)))
        bench.dispatch()
        if not any(sweep.running or sweep.counts["done"] for sweep in big):
            assert stream.counts["queued"] == 400 - at_first  # nothing jumps the queue
        if stream.counts["done"] > at_first:
            break
    assert any(sweep.running or sweep.counts["done"] for sweep in big)
    for _ in range(3):  # each round ends all that runs
        for sweep in (stream, *big):
            for trial in list(sweep.running.values()):
                bench.end(sweep, trial)
                bench.dispatch()
    assert [sweep.state for sweep in big] == ["finished", "finished"]


def test_every_worker_of_a_running_trial_is_kept_also_after_a_restart():
    bench = with_workers([8, 8, 8, 8], linger=1)
    sweep = bench.open(gpus_per_trial=20, launcher="torch")
    bench.dispatch()
    again = Bench(**bench.pool.profile.model_dump())
    again.engine.open(sweep, "p")
    for worker in bench.pool.workers.values():
        again.join(worker.id, *worker.devices)
    again.pool.requested = 4
    assert again.scale(5) == Resize(3, ("w3",))


@pytest.mark.parametrize(
    ("trials", "options", "workers"), [(1, {}, 3), (9, {}, 3), (9, {"max_gpus": 47}, 5)]
)
def test_it_asks_for_the_workers_that_whole_trials_need(trials, options, workers):
    bench = Bench(gpus_per_worker=8)
    bench.open(grid={"x": range(trials)}, gpus_per_trial=20, launcher="torch", **options)
    assert wanted(bench.pool) == workers


def test_part_of_a_trials_workers_is_not_held_for_ever():
    bench = with_workers([8, 8], start_timeout=600)
    bench.open(gpus_per_trial=20, launcher="torch")
    assert (bench.scale(), bench.scale(599)) == (Resize(3), None)
    assert bench.scale(1).sweeps == ("a",)


def test_workers_that_can_never_add_up_pause_the_sweep():
    bench = with_workers([2, 2, 2], max_gpus=24)
    bench.open(gpus_per_trial=20, launcher="torch")
    bench.pool.requested = 3
    step = bench.scale()
    assert isinstance(step, GiveUp)
    assert "only 6 working GPUs in all" in step.reason


def test_a_device_that_somebody_else_uses_is_left_alone_and_waited_for():
    bench = with_workers([2], start_timeout=60)
    bench.open(grid={"x": [1, 2]})
    bench.pool.requested = 1
    bench.send(m.DevicesTaken("p", "w0", frozenset(["w0-0", "w0-1"])))
    assert (bench.dispatch(), bench.scale(), bench.scale(3600)) == ([], None, None)
    bench.send(m.DevicesTaken("p", "w0", frozenset(["w0-0"])))
    assert [trial.placement.devices for trial in bench.dispatch()] == [("w0-1",)]


@pytest.mark.parametrize(("walltime", "trials"), [(3600, 3), (1050, 1)])
def test_a_worker_with_too_little_time_left_is_swapped(walltime, trials):
    bench = Bench(max_gpus=1)
    sweep = bench.open(grid={"x": range(9)})
    bench.scale()
    for worker in ("old", "new"):
        bench.send(m.WorkerJoined("p", worker, [worker], expires=bench.now + walltime))
        for _ in range(trials):
            [trial] = bench.dispatch()
            bench.now += 1000
            bench.end(sweep, trial)
        assert (bench.dispatch(), bench.scale()) == ([], Resize(0, (worker,)))
        bench.lose(worker)
        assert bench.scale() == Resize(1)


def with_walltimes(*ages, **profile):
    """Batch workers of one GPU and three hours, which are so many seconds old."""
    bench = Bench(backend="slurm", options={"cores": 1, "memory": "1GB"}, **profile)
    for age in ages:
        bench.now = -age
        bench.send(m.WorkerJoined("p", f"w{age}", [f"g{age}"], expires=10_800 - age))
    bench.now, bench.pool.requested = 0, len(ages)
    return bench


def test_a_long_batch_queue_is_not_waited_out_with_gpus_in_hand():
    bench = with_walltimes(1, 2, max_gpus=3)
    bench.open(gpus_per_trial=3, launcher="mpi")
    assert (bench.scale(), bench.scale(3599)) == (Resize(3), None)
    assert bench.scale(1).sweeps == ("a",)


def test_short_trials_do_not_keep_a_worker_that_is_too_old_for_the_one_in_turn():
    bench = with_walltimes(1, 5400, max_gpus=2)
    bench.open("big", gpus_per_trial=2, launcher="mpi").longest = 6000
    bench.open("small", {"x": range(9)})
    assert (bench.dispatch(), bench.scale()) == ([], Resize(1, ("w5400",)))


def test_a_trial_that_saves_checkpoints_needs_no_new_workers():
    bench = with_walltimes(1, 2000, max_gpus=2)
    sweep = bench.open(gpus_per_trial=2, launcher="mpi")
    sweep.longest = 10_000
    assert bench.dispatch() == []
    sweep.saves_checkpoints = True
    assert len(bench.dispatch()) == 1
