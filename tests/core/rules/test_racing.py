import math
import random

import pytest
from scipy import stats

from benchmarks import racing as benchmark
from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.rules import racing
from jupyter_gpufarm.core.statistics.ranking import leaderboard
from tests.core.bench import Bench

NAN = {"$float": "nan"}


def race(result, xs=(1, 2, 3), seeds=8):
    bench = Bench()
    sweep = bench.open("a", {"x": list(xs)}, seeds, maximize="score", race=True)
    bench.run(sweep, result)
    return bench, sweep


def clear(config, seed):
    return {"score": config["x"] + math.sin(seed * config["x"]) / 100}


def states(sweep):
    return ["".join(trial.state[0] for trial in row) for row in sweep.rows]


def test_losers_stop_after_three_seeds_and_can_be_run_after_all():
    bench, sweep = race(clear)
    assert states(sweep) == ["dddsssss", "dddsssss", "dddddddd"]
    assert "over 3 seeds its score was 1.99 behind x=3" in sweep.stops[0]["reason"]
    bench.send(m.Extend("a", sweep.grid, [{"x": 0}], [8]))
    bench.send(m.Control("a", "resume", spared=(1,)))
    bench.run(sweep, clear)
    assert states(sweep) == ["dddssssss", "ddddddddd", "ddddddddd", "dddssssss"]


def test_for_two_it_is_the_paired_t_test():
    first, second = [1.0, 2.5, 2.0, 4.0], [1.4, 2.6, 2.9, 4.3]
    expected = stats.ttest_rel(second, first, alternative="greater").pvalue
    assert racing.against_the_leader({0: second, 1: first}) == (1, {0: pytest.approx(expected)})


def test_hopeless_configurations_change_no_test_of_the_good_ones():
    good = {0: [1.0, 1.3, 0.9], 1: [1.2, 1.1, 1.3]}
    hopeless = {2: [1e9, 50.0, 1e6], **{index: [9.0] * 3 for index in range(3, 30)}}
    assert racing.against_the_leader(good | hopeless)[1][1] == racing.against_the_leader(good)[1][1]


def test_one_that_was_dropped_does_not_outrank_the_winner_by_luck():
    _, sweep = race(lambda config, seed: {"score": config["x"] - 10 * (seed > 2)})
    best, second, _ = leaderboard(sweep, "score").ranks
    assert (best.n, best.tied, second.n, second.tied) == (8, True, 3, False)
    assert second.mean > best.mean


@pytest.mark.parametrize("bad", [None, {"score": NAN}])
def test_those_that_lost_to_a_leader_that_breaks_come_back(bad):
    bench, sweep = race(lambda c, seed: bad if (c["x"], seed) == (3, 4) else clear(c, seed))
    assert states(sweep)[:2] == ["dddsssss", "dddddddd"]
    assert [rank.config for rank in leaderboard(sweep, "score").ranks] == [1, 0, 2]
    assert "cannot win" in sweep.stops[2]["reason"]
    bench.send(m.Control("a", "retry"))
    bench.run(sweep, clear)
    assert leaderboard(sweep, "score").ranks[0].config == (1 if bad else 2)


def test_no_gpu_waits_for_a_slow_seed_and_fast_seeds_decide_nothing():
    bench = Bench()
    sweep = bench.open("a", {"x": [1, 2]}, 8, maximize="score", race=True)
    bench.join("w", "g", "h")
    slow, trial = bench.dispatch()
    while sweep.counts["queued"]:
        bench.end(sweep, trial, metrics=clear(sweep.configs[trial.config], trial.seed))
        [trial] = bench.dispatch()
    assert (slow.state, sweep.stops) == ("running", {})


def test_a_lost_trial_of_a_dropped_configuration_is_not_run_again():
    bench = Bench(max_gpus=7)
    sweep = bench.open("a", {"x": [1, 2]}, 8, maximize="score", race=True)
    bench.join("w", *"ghijklm")
    *first, ahead = bench.dispatch()
    for trial in first:
        bench.end(sweep, trial, metrics=clear(sweep.configs[trial.config], trial.seed))
    bench.end(sweep, ahead, "lost")
    assert states(sweep) == ["dddsssss", "dddqqqqq"]


def test_looking_after_every_seed_drops_an_equal_configuration_about_once_in_twenty():
    chance, dropped = random.Random(0), 0
    level = 0.05 / racing._cost_of_looking(20)
    for _ in range(1000):
        rows = [[chance.gauss(0, 1) for _ in range(20)] for _ in range(2)]
        looks = (racing.against_the_leader({0: rows[0][:n], 1: rows[1][:n]}) for n in range(3, 20))
        dropped += any(min(p_values.values()) <= level for _, p_values in looks)
    assert 0.03 < dropped / 2000 < 0.065


def test_a_few_repeats_of_the_benchmark():
    unequal, equal = benchmark.repeat(8, 1), benchmark.repeat(4, 0, configurations=12)
    assert (unequal.true_best_kept, equal.sole_winner) == (1, 0)
    assert unequal.trials_run < 0.3
