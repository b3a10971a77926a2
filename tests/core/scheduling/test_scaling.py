import pytest

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.scheduling.scaling import GiveUp, Resize, Stop, shortfall, wanted
from tests.core.bench import Bench


@pytest.mark.parametrize(
    ("profile", "trials", "options", "workers"),
    [
        ({"max_gpus": 8}, 60, {}, 8),
        ({"max_gpus": 8}, 3, {}, 3),
        ({"max_gpus": 8}, 60, {"max_gpus": 20}, 8),
        ({}, 60, {}, 4),
        ({}, 60, {"max_gpus": 20}, 20),
        ({"gpus_per_worker": 4}, 60, {"max_gpus": 6}, 1),
        ({"gpus_per_worker": 4, "max_gpus": 64}, 4, {"gpus_per_trial": 3}, 4),
        ({"max_gpus": 8}, 5, {"gpus_per_trial": 0.4}, 3),
        ({"backend": "local", "cpu_slots": 2}, 60, {}, 1),
    ],
)
def test_it_wants_what_the_queue_can_use(profile, trials, options, workers):
    bench = Bench(**profile)
    bench.open(grid={"x": range(trials)}, **options)
    assert wanted(bench.pool) == workers


def test_it_does_not_ask_again_while_a_request_is_open():
    bench = Bench(max_gpus=8)
    bench.open("a", {"x": [1, 2]})
    assert bench.scale() == Resize(2)
    bench.open("b", {"x": [1, 2]})
    bench.join("w1", "1")
    assert bench.scale() is None
    bench.join("w2", "2")
    assert bench.scale() == Resize(4)


def test_idle_workers_go_by_name_and_the_cluster_after_the_last_trial():
    bench = Bench(linger=20)
    sweep = bench.open(grid={"x": [1, 2]})
    bench.scale()
    bench.join("w1", "1")
    bench.join("w2", "2")
    first, second = bench.dispatch()
    bench.end(sweep, first)
    assert bench.scale(19) is None
    assert bench.scale(1) == Resize(1, (first.placement.worker,))
    bench.end(sweep, second)
    assert [bench.scale(), bench.scale(20)] == [None, Stop()]


def test_a_cluster_with_workers_still_to_come_is_stopped_at_once_when_not_needed():
    bench = Bench(linger=20)
    bench.open(grid={"x": [1, 2]})
    bench.scale()
    bench.join("w1", "1")
    bench.send(m.Control("a", "cancel"))
    assert bench.scale() == Stop()


def test_a_long_wait_is_explained_and_given_up_only_with_no_worker_at_all():
    bench = Bench()
    bench.open(grid={"x": range(9)})
    bench.scale()
    bench.join("w1", "1")
    assert bench.scale(12 * 60) is None
    assert shortfall(bench.pool, bench.now).startswith("1 of 4 workers after 12 min. Likely")
    assert bench.scale(3600) is None
    bench.lose("w1")
    assert bench.scale() is None
    assert isinstance(bench.scale(20 * 60), GiveUp)


def test_reserved_workers_stay_until_they_have_been_idle_for_the_limit():
    bench = Bench(linger=0)
    bench.pool.reserved, bench.pool.idle_limit = 2, 600
    assert bench.scale() == Resize(2)
    assert bench.scale(700) is None  # the wait for the first worker is not idleness
    bench.join("w1", "1")
    bench.join("w2", "2")
    assert [bench.scale(599), bench.scale(1)] == [None, Stop()]


def test_a_worker_that_lost_its_gpu_is_replaced():
    bench = Bench()
    bench.open()
    bench.scale()
    bench.join("w1", "1")
    bench.send(m.DeviceLost("p", "w1", "1"))
    assert bench.scale() == Resize(0, ("w1",))
    bench.lose("w1")
    assert bench.scale() == Resize(1)


def test_workers_smaller_than_the_profile_says_pause_a_trial_that_cannot_fit():
    bench = Bench(gpus_per_worker=2)
    bench.open(gpus_per_trial=2)
    bench.scale()
    bench.join("w1", "1")
    assert "only 1 working GPUs" in bench.scale().reason
