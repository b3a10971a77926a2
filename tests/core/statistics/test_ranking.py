import json

import numpy as np
import pytest
from scipy import stats

from jupyter_gpufarm.core import findings
from jupyter_gpufarm.core.statistics.ranking import check_metric, leaderboard
from jupyter_gpufarm.errors import GpuFarmError
from jupyter_gpufarm.remote.values import encode
from tests.core.bench import Bench


def finished(results, **options):
    """`results` has the score of each seed by configuration; None fails."""
    bench = Bench()
    sweep = bench.open(grid={"x": list(results)}, seeds=len(results["a"]), **options)

    def result(config, seed):
        score = results[config["x"]][seed]
        return None if score is None else {"score": encode(score)}

    bench.run(sweep, result)
    return sweep


def test_the_interval_is_students():
    scores = [0.91, 0.94, 0.89, 0.97, 0.92]
    [rank] = leaderboard(finished({"a": scores}), "score").ranks
    expected = stats.ttest_1samp(scores, 0).confidence_interval(0.95)
    assert (rank.ci_low, rank.ci_high) == pytest.approx(tuple(expected))
    assert (rank.mean, rank.std) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))


def test_one_seed_has_no_interval():
    [rank] = leaderboard(finished({"a": [0.5]}), "score").ranks
    assert (rank.mean, rank.std, rank.ci_low, rank.n) == (0.5, None, None, 1)


@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_a_bad_seed_ranks_below_every_whole_configuration(goal, sign):
    results = {
        "inf": [float("inf")] * 3,
        "nan": [9, float("nan"), 9],
        "failed": [8, 8, None],
        "b": [1, 1, 2],
        "a": [2, 3, 2],
    }
    signed = {k: [v and v * sign for v in scores] for k, scores in results.items()}
    ranked = leaderboard(finished(signed, **{goal: "score"}), "score")
    assert [(rank.params["x"], rank.n, rank.seeds) for rank in ranked.ranks] == [
        ("a", 3, 3),
        ("b", 3, 3),
        ("nan", 2, 3),
        ("failed", 2, 3),
        ("inf", 0, 3),
    ]
    json.loads(ranked.model_dump_json(), parse_constant=pytest.fail)


def test_a_ranking_metric_that_never_appears_is_named_with_those_that_did():
    sweep = finished({"a": [1]}, maximize="scores")
    with pytest.raises(GpuFarmError, match=r"Did you mean 'score'. They gave: score"):
        check_metric(sweep, "scores")
    assert "Nothing can be ranked" in findings.warnings(sweep)[0].text


def test_equal_results_from_all_seeds_get_a_warning():
    assert "Every seed" in findings.warnings(finished({"a": [1, 1], "b": [2, 2]}))[0].text
    assert findings.warnings(finished({"a": [1, 1], "b": [2, 3]})) == []
    assert findings.warnings(finished({"a": [1], "b": [1]})) == []
