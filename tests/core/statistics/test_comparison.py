import numpy as np
import pytest
from scipy import stats

from jupyter_gpufarm.core.statistics import spread
from jupyter_gpufarm.core.statistics.ranking import leaderboard
from tests.core.bench import Bench


def ranked(results):
    bench = Bench()
    sweep = bench.open("a", {"x": list(range(len(results)))}, len(results[0]), maximize="y")
    bench.run(sweep, lambda config, seed: {"y": float(results[config["x"]][seed])})
    return leaderboard(sweep, "y")


def test_intervals_and_tests_agree_with_scipy():
    chance = np.random.default_rng(1)
    results = chance.normal([[4], [3.9], [3], [0]], 0.3, (4, 6)) + chance.normal(0, 5, 6)
    found = ranked(results)
    best, *others = (results[rank.config] for rank in found.ranks)
    for rank, row in zip(found.ranks, [best, *others], strict=True):
        expected = stats.ttest_1samp(row, 0).confidence_interval(0.95)
        assert (rank.ci_low, rank.ci_high) == pytest.approx(tuple(expected))
    plain = np.sort(stats.ttest_rel(others, [best] * 3, axis=1).pvalue)
    holm = np.minimum(1, np.maximum.accumulate(plain * [3, 2, 1]))
    assert sorted(rank.p_value for rank in found.ranks[1:]) == pytest.approx(holm)
    # The intervals all overlap, since the seeds differ so much. Pairing sees through that.
    assert [rank.tied for rank in found.ranks] == [True, True, False, False]
    assert found.verdict.startswith("1 other configuration may be just as good")


def test_the_95_percent_intervals_cover_95_percent():
    ranks = ranked(np.random.default_rng(0).normal(7, 2, (2000, 3))).ranks
    assert np.mean([r.ci_low <= 7 <= r.ci_high for r in ranks]) == pytest.approx(0.95, abs=0.012)


def test_one_seed_gives_no_interval_and_says_why():
    found = ranked([[1], [2]])
    assert [(rank.ci_low, rank.tied) for rank in found.ranks] == [(None, None)] * 2
    assert "One seed cannot show" in found.verdict


def test_equal_and_huge_results_break_nothing():
    same_gap = ranked([[1, 2], [1, 2], [0, 1]])
    assert [rank.tied for rank in same_gap.ranks] == [True, True, False]
    assert ranked([[1e307, 1e300], [-1e307, 0]]).tied == 2
    assert ranked([[0, 0], [0, 0]]).spread == []


@pytest.mark.parametrize("is_grid", [True, False])
def test_the_spread_is_shared_out_as_it_was_made(is_grid):
    chance = np.random.default_rng(0)
    configs = [
        {"a": a, "b": b, "idle": level if is_grid else chance.random()}
        for a in (-1, 1)
        for b in (-1, 1)
        for level in range(60)
    ]
    means = [[2 * c["a"] + c["b"] + c["a"] * c["b"]] for c in configs]
    results = chance.normal(means, 2**0.5, (len(configs), 4)).tolist()
    shares = {part.name: part.share for part in spread.shares(configs, results)}
    made = {"a": 4 / 8, "b": 1 / 8, "idle": 0, "interactions": 1 / 8, "seed": 2 / 8}
    assert shares == pytest.approx(made, abs=0.04)
    assert sum(shares.values()) == pytest.approx(1)


def shares_of(configs, effect):
    found = spread.shares(configs, [[effect(**config)] for config in configs])
    return found and {part.name: part.share for part in found}


def test_a_parameter_with_no_effect_gets_no_share_in_a_thinned_grid():
    grid = [{"a": a, "b": b, "c": c} for a in (0, 1, 10) for b in (0, 1) for c in (0, 1)]
    kept = [config for config in grid if config["a"] < 10 or config["b"]]
    assert shares_of(kept, lambda a, b, c: a) == pytest.approx({"a": 1, "b": 0, "c": 0}, abs=1e-9)


def test_parameters_that_go_together_share_their_part_or_cannot_be_told_apart():
    paired = [{"a": a, "b": -a, "c": c} for a in (0, 1) for c in (0, 1)]
    expected = {"a": 0.25, "b": 0.25, "c": 0.5}
    assert shares_of(paired, lambda a, b, c: a + c) == pytest.approx(expected)
    assert shares_of([{"a": n, "b": -n} for n in range(3)], lambda a, b: a) is None
