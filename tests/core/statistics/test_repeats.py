"""`average_over`: folds are repeats, and intervals and tests are over them."""

import numpy as np
import pytest
from scipy import stats

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.rules import searching
from jupyter_gpufarm.core.statistics.lines import trials_in_order
from jupyter_gpufarm.core.statistics.ranking import leaderboard
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.grid.configurations import expand
from jupyter_gpufarm.spec.grid.repeats import check_repeats
from tests.core.bench import Bench


def folded(results, **options):
    """Run results by configuration, fold and seed. A NaN is a failure."""
    configs, folds, seeds = np.shape(results)
    bench, grid = Bench(), {"fold": list(range(folds)), "x": list(range(configs))}
    sweep = bench.open("a", grid, seeds, maximize="y", average_over="fold", **options)

    def result(config, seed):
        value = float(results[config["x"]][config["fold"]][seed])
        return None if np.isnan(value) else {"y": value}

    bench.run(sweep, result)
    return sweep


def noisy(chance, means, folds, seeds):
    """Folds differ much, suit configurations differently, and their seeds nearly agree."""
    shape = (len(means), folds, seeds)
    suits = chance.normal(0, 0.3, (*shape[:2], 1))
    hardness = chance.normal(0, 3, (folds, 1))
    return np.reshape(means, (-1, 1, 1)) + hardness + suits + chance.normal(0, 0.03, shape)


def test_intervals_and_tests_over_folds_agree_with_scipy():
    results = noisy(np.random.default_rng(3), [4, 3.9, 3, 0], 6, 3)
    board = leaderboard(folded(results), "y")
    best, *others = (results[rank.params["x"]].mean(axis=1) for rank in board.ranks)
    for rank, row in zip(board.ranks, [best, *others], strict=True):
        expected = stats.ttest_1samp(row, 0).confidence_interval(0.95)
        assert (rank.ci_low, rank.ci_high) == pytest.approx(tuple(expected))
        assert (list(rank.params), rank.n, rank.repeats, len(rank.configs)) == (["x"], 6, 6, 6)
    plain = np.sort(stats.ttest_rel(others, [best] * 3, axis=1).pvalue)
    holm = np.minimum(1, np.maximum.accumulate(plain * [3, 2, 1]))
    assert sorted(rank.p_value for rank in board.ranks[1:]) == pytest.approx(holm)
    assert "values of fold" in board.verdict


@pytest.mark.parametrize("configs", [2, 5])
def test_intervals_cover_95_percent_and_equals_seldom_have_a_sole_winner(configs):
    chance = np.random.default_rng(0)
    boards = [leaderboard(folded(noisy(chance, [7] * configs, 5, 2)), "y") for _ in range(400)]
    covered = [rank.ci_low <= 7 <= rank.ci_high for board in boards for rank in board.ranks]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)
    assert np.mean([board.tied == 1 for board in boards]) <= 0.1


def test_a_configuration_that_failed_on_the_hard_fold_neither_wins_nor_is_beaten():
    board = leaderboard(folded([[[1], [5], [5.2]], [[np.nan], [4], [4]], [[0], [4.1], [4.2]]]), "y")
    assert [(rank.params["x"], rank.whole, rank.tied) for rank in board.ranks] == [
        (0, True, True),
        (2, True, False),
        (1, False, None),
    ]
    assert "ahead of 1 other configuration," in board.verdict
    assert "1 could not be compared" in board.verdict


def test_a_fold_that_the_grid_left_out_makes_its_configuration_incomplete():
    sweep = folded([[[1], [5], [6]], [[0], [4], [5]]], where="x + 10 * fold != 1")
    first, second = leaderboard(sweep, "y").ranks
    assert (first.params, second.whole, second.n, second.repeats) == ({"x": 0}, False, 2, 3)


def test_while_folds_still_run_the_easy_ones_do_not_put_a_configuration_first():
    bench = Bench()
    sweep = bench.open("a", {"x": [0, 1], "fold": [0, 1]}, 1, maximize="y", average_over="fold")
    bench.join("w", "g")
    for value in (9, 1, 8):
        bench.end(sweep, bench.dispatch()[0], metrics={"y": value})
    first, second = leaderboard(sweep, "y").ranks
    assert (first.mean, second.mean, second.whole, second.tied) == (5, 8, True, None)


def test_a_race_drops_whole_configurations_and_no_hard_fold():
    results = noisy(np.random.default_rng(1), [5, 5, 0], 6, 8)
    results[1] = results[0, ::-1]  # as good, but on other folds, which many seeds must not hide
    sweep = folded(results, race=True)
    stopped = {(c["x"], c["fold"]) for c in map(sweep.configs.__getitem__, sweep.stops)}
    assert stopped == {(2, fold) for fold in range(6)}
    assert sweep.counts["stopped"] == 6 * 5


def test_an_easy_fold_does_not_reach_the_target():
    sweep = folded([[[9], [1]], [[7], [6]], [[8], [8]]], target=6)
    assert [rank.mean for rank in leaderboard(sweep, "y").ranks] == [6.5, 5, None]
    assert "x=1 reached the target" in sweep.notes["target"].text


def test_early_stopping_judges_the_mean_of_the_folds():
    bench, grid = Bench(max_gpus=9), {"x": [0, 1, 2], "fold": [0, 1, 2]}
    sweep = bench.open("a", grid, 1, minimize="y", average_over="fold", early_stop=[2])
    bench.join("w", *"abcdefghi")
    losses = {0: [9, 1, 1], 1: [0, 7, 7], 2: [5, 5, 5]}
    running = [(trial.id, sweep.configs[trial.config]) for trial in bench.dispatch()]
    curves = [m.Curve(id_, 1, False, [losses[c["x"]][c["fold"]]] * 2) for id_, c in running]
    curves.sort(key=lambda curve: curve.values != [9, 9])
    bench.send(m.Reported("a", curves[1:]))  # the best has yet to show its hard fold
    assert {sweep.configs[index]["x"] for index in sweep.stops} == {2}
    bench.send(m.Reported("a", curves))
    assert len(sweep.stops) == 3


def test_a_search_runs_every_fold_of_a_draw_and_is_told_their_mean():
    bench, grid = Bench(), {"x": list(range(9)), "fold": [0, 1]}
    options = {"minimize": "y", "average_over": "fold", "search": "tpe", "samples": 3}
    sweep = bench.open("a", grid, 2, **options)
    assert sweep.to_start == 12
    bench.send(m.Drawn("a", expand([[{"x": 3}, {"x": 5}]])))
    bench.run(sweep, lambda config, seed: {"y": config["x"] + 10 * config["fold"] + seed})
    assert [(t.config, t.loss) for t in searching.told(sweep)] == [
        ({"x": 3}, 8.5),
        ({"x": 5}, 10.5),
    ]
    assert (sweep.undrawn, sweep.to_start) == (1, 4)


def test_trials_of_the_best_configuration_go_before_a_worse_one_on_its_easiest_fold():
    sweep = folded([[[0], [9]], [[5], [6]]])
    trials = trials_in_order(sweep, list(sweep.trials.values()))
    assert [trial.metrics["y"] for trial in trials] == [6, 5, 9, 0]


def test_a_parameter_that_goes_with_the_fold_must_be_averaged_over_too():
    rows = [{"lr": lr, "fold": fold, "year": 2001 + fold} for lr in (1, 2) for fold in (0, 1)]
    with pytest.raises(InvalidSweep, match=r"average_over=\['fold', 'year'\]"):
        check_repeats(["fold"], [rows])
    check_repeats(["fold", "year"], [rows[:3]])
