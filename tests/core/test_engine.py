from collections import Counter

from jupyter_gpufarm.core import messages as m
from tests.core.bench import Bench


def test_trials_run_seed_by_seed_across_the_grid():
    bench, order = Bench(), []
    sweep = bench.open(grid={"x": [1, 2, 3]}, seeds=2)
    bench.run(sweep, lambda config, seed: order.append((seed, config["x"])) or {})
    assert order == [(0, 1), (0, 2), (0, 3), (1, 1), (1, 2), (1, 3)]


def test_two_sweeps_take_turns_on_one_gpu_and_split_four():
    bench = Bench()
    sweeps = {name: bench.open(name, {"x": range(9)}) for name in "ab"}
    bench.join("w", "g")
    turns = ""
    for _ in range(4):
        [trial] = bench.dispatch()
        [sweep] = (sweep for sweep in sweeps.values() if sweep.running)
        turns += sweep.name
        bench.end(sweep, trial)
    assert turns == "abab"
    bench.join("more", "1", "2", "3")
    bench.dispatch()
    assert [len(sweep.running) for sweep in sweeps.values()] == [2, 2]


def test_two_workers_that_see_one_gpu_book_it_once():
    bench = Bench()
    bench.open(grid={"x": [1, 2]})
    bench.join("w1", "same")
    bench.join("w2", "same")
    assert len(bench.dispatch()) == 1


def test_fractions_are_packed_per_device():
    bench = Bench()
    bench.open(grid={"x": range(9)}, gpus_per_trial=0.4)
    bench.join("w", "1", "2")
    assert Counter(trial.placement.devices for trial in bench.dispatch()) == {("1",): 2, ("2",): 2}


def test_small_trials_do_not_starve_a_large_one():
    bench = Bench()
    small = bench.open("small", {"x": range(9)})
    bench.join("w", "1", "2")
    first, second = bench.dispatch()
    large = bench.open("large", gpus_per_trial=2)
    bench.end(small, first)
    assert bench.dispatch() == []
    bench.end(small, second)
    assert bench.dispatch() == list(large.trials.values())


def test_lost_workers_cost_no_retry_and_have_their_own_limit():
    bench = Bench(max_losses=3)
    sweep = bench.open(retries=0)
    [trial] = sweep.trials.values()
    states = []
    for index in range(5):
        bench.join(f"w{index}", "g")
        bench.dispatch()
        if index == 2:  # progress starts the count again
            bench.send(m.Remember("a", {"type": "checkpoint", "trial": trial.id, "step": 1}))
        if index == 3:  # the same step again is none
            bench.send(m.Remember("a", {"type": "checkpoint", "trial": trial.id, "step": 1}))
        bench.lose(f"w{index}")
        states.append(trial.state)
    assert states == ["queued"] * 4 + ["failed"]
    assert "lost 3 times" in trial.error


def test_three_early_failures_pause_only_if_they_are_alike_and_only_once():
    for causes, paused in (("xxx", True), ("xyx", False)):
        bench = Bench()
        sweep = bench.open(grid={"x": range(9)})
        bench.join("w", "g")
        for cause in causes:
            bench.end(sweep, bench.dispatch()[0], "failed", error=cause)
        assert bool(bench.dispatch()) != paused
        assert (sweep.state == "paused") == paused
    bench.end(sweep, *sweep.running.values(), "failed", error="x")
    assert (bench.dispatch(), sweep.state) == ([], "paused")
    bench.send(m.Control("a", "resume"))
    while trials := bench.dispatch():
        bench.end(sweep, trials[0], "failed", error="x")
    assert (sweep.state, sweep.counts["failed"]) == ("finished", 9)


def test_trying_one_trial_first_asks_for_one_worker_and_then_pauses():
    bench = Bench()
    sweep = bench.open(grid={"x": range(5)})
    bench.send(m.Control("a", "probe"))
    assert bench.scale().count == 1
    bench.join("w", "1", "2")
    [trial] = bench.dispatch()
    bench.end(sweep, trial)
    assert (sweep.state, bench.dispatch()) == ("paused", [])
    assert "the other 4" in sweep.reason
    bench.send(m.Control("a", "resume"))
    assert len(bench.dispatch()) == 2


def test_a_cancelled_trial_keeps_its_gpu_until_it_has_ended():
    bench = Bench()
    sweep = bench.open(grid={"x": [1, 2]})
    bench.join("w", "g")
    [trial] = bench.dispatch()
    assert m.Kill("a", trial.id) in bench.send(m.Control("a", "cancel"))
    bench.open("b")
    assert bench.dispatch() == []
    bench.end(sweep, trial, "cancelled")
    assert len(bench.dispatch()) == 1
    assert +sweep.counts == {"cancelled": 2}
