import random

import pytest

from jupyter_gpufarm.core import findings
from jupyter_gpufarm.core.statistics import effects
from jupyter_gpufarm.core.statistics.ranking import leaderboard
from tests.core.bench import Bench

GRID = {"lr": [0.1, 0.2], "width": [1, 2]}


def noise(*keys):
    return random.Random(str(keys)).random()


def finished(result, grid=GRID, seeds=3, **options):
    bench = Bench()
    sweep = bench.open("a", grid, seeds, **options)
    bench.run(sweep, result)
    return sweep


def after(results, grid=GRID, seeds=3, **options):
    """A sweep whose first trials have ended with these details, and whose others wait."""
    bench = Bench()
    sweep = bench.open("a", grid, seeds, **options)
    bench.join("w", "g")
    for details in results:
        bench.end(sweep, bench.dispatch()[0], **details)
    return sweep


def test_a_parameter_that_changes_nothing_is_named_and_gets_no_verdict():
    sweep = finished(lambda c, seed: {"y": noise(seed), "time": noise(c)}, maximize="y")
    assert effects.without_effect(sweep) == ["lr", "width"]
    assert [note.text.split()[0] for note in findings.warnings(sweep)] == ["'lr'", "'width'"]
    ranked = leaderboard(sweep, "y")
    assert {(rank.tied, rank.p_value) for rank in ranked.ranks} == {(None, None)}
    assert ranked.verdict.startswith("There is no verdict on 'lr' and 'width'")


def test_the_other_parameters_still_get_their_verdict():
    def result(config, seed):
        return {"y": 100 * config["width"] + noise(config["width"], seed)}

    ranked = leaderboard(finished(result, maximize="y"), "y")
    assert [rank.tied for rank in ranked.ranks] == [True, True, False, False]
    assert "no verdict on 'lr'," in ranked.verdict
    assert "ahead of the rest" in ranked.verdict


@pytest.mark.parametrize(
    "result",
    [
        lambda c, seed: {"y": noise(c, seed)},
        lambda c, seed: {"y": noise(c["width"], c["width"] == 2 and c["lr"], seed)},
        lambda c, seed: {"y": 1.0, "loss": noise(c, seed)},
        lambda c, seed: {"y": {"$float": "nan"}},
    ],
    ids=["all-matter", "matters-at-one-width", "a-saturated-score", "diverged"],
)
def test_parameters_that_arrive_are_not_named(result):
    assert effects.without_effect(finished(result, maximize="y")) == []


def test_with_no_ranking_metric_all_results_count_but_for_echoes_and_timings():
    sweep = finished(lambda c, seed: {"y": noise(c["width"]), **c, "seconds": noise(c, seed)})
    assert effects.without_effect(sweep) == ["lr"]


def test_parameters_that_go_together_are_named_together():
    rows = [{"a": 1, "b": 1}, {"a": 2, "b": 2}]
    sweep = finished(lambda c, seed: {"y": noise(seed)}, rows, maximize="y")
    assert effects.without_effect(sweep) == ["a", "b"]


@pytest.mark.parametrize(("value", "named"), [(noise(), ["width"]), (337 / 360, []), (0.9873, [])])
def test_two_results_show_it_unless_they_could_agree_by_chance(value, named):
    assert effects.without_effect(after([{"metrics": {"y": value}}] * 2, maximize="y")) == named


def test_seeds_that_give_one_number_give_no_verdict_and_no_p_value():
    ranked = leaderboard(finished(lambda c, seed: {"y": noise(c)}, maximize="y"), "y")
    assert {(rank.tied, rank.p_value) for rank in ranked.ranks} == {(None, None)}
    assert ranked.verdict.startswith("There is no verdict")


@pytest.mark.parametrize(
    ("first", "second", "level"),
    [
        ({"torch": 42}, {"torch": 42}, "warning"),
        (None, {"torch": 0}, "warning"),
        ({"torch": 0, "numpy": 7}, {"torch": 1, "numpy": 7}, "info"),
        ({"torch": 1000}, {"torch": 1001}, None),
        (None, None, None),
    ],
)
def test_a_seed_of_the_codes_own_shows_from_two_trials_whatever_their_results(first, second, level):
    ends = [
        {"metrics": {"y": noise(at)}, "evidence": {"seeds": seeds} if seeds else {}}
        for at, seeds in enumerate([first, second])
    ]
    note = findings.overridden_seeds(after(ends, {"lr": [1]}, maximize="y"))
    assert (note and note.level) == level


def test_the_first_result_without_the_metric_lists_what_it_gave():
    sweep = after([{"metrics": {}, "evidence": {"names": ["val_acc", "loss"]}}], maximize="acc")
    assert "They gave: val_acc, loss." in findings.warnings(sweep)[0].text


def test_trials_that_differ_in_their_source_are_warned_of():
    ends = [
        {"metrics": {"y": noise(kind)}, "evidence": {"source": {"kind": kind, "value": 1}}}
        for kind in ("variable", "printed")
    ]
    (note,) = findings.warnings(after(ends, maximize="y"))
    assert "from the top-level variable and from the printed lines" in note.text


@pytest.mark.parametrize(("finals", "count"), [([0.5, 0.5], 1), ([0.01, 0.02], 0), ([0.5], 0)])
def test_a_value_that_always_ends_the_same_is_warned_of_though_results_differ(finals, count):
    ends = [
        {"metrics": {"y": noise(at)}, "evidence": {"replaced": {"lr": final}}}
        for at, final in enumerate(finals)
    ]
    notes = findings.warnings(after(ends, {"lr": [0.1, 0.2]}, maximize="y"))
    assert ["sets 'lr' to 0.5" in note.text for note in notes] == [True] * count
