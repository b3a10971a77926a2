import pytest

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.rules import searching
from jupyter_gpufarm.core.statistics.ranking import leaderboard
from tests.core.bench import Bench


def begin(configs, seeds, gpus, **options):
    bench = Bench(max_gpus=gpus)
    sweep = bench.open("a", {"x": list(range(configs))}, seeds, minimize="loss", **options)
    bench.join("w", *map(str, range(gpus)))
    bench.dispatch()
    return bench, sweep


def report(bench, trials, curves):
    """The trials that are killed."""
    found = [
        m.Curve(trial.id, trial.attempt, trial.state == "done", curve)
        for trial, curve in zip(trials, curves, strict=True)
    ]
    return {a.trial for a in bench.send(m.Reported("a", found)) if isinstance(a, m.Kill)}


def test_the_mean_of_the_seeds_decides_and_all_of_them_share_the_fate():
    bench, sweep = begin(3, 3, 9, early_stop=1)
    steady, unlucky, lucky = sweep.rows
    assert not report(bench, steady, [[2], [2], [2]])
    assert not report(bench, unlucky[:2], [[5], [0]])
    assert not report(bench, unlucky[2:], [[0]])
    bench.end(sweep, lucky[0], metrics={"loss": -5})
    assert report(bench, lucky, [[0, -5], [4], [4]]) == {lucky[1].id, lucky[2].id}
    for trial in lucky[1:]:
        bench.end(sweep, trial, "cancelled")
    assert [trial.state for trial in lucky] == ["done", "stopped", "stopped"]
    bench.end(sweep, steady[0], metrics={"loss": 1})
    ranks = leaderboard(sweep, "loss").ranks
    assert [(rank.config, rank.mean) for rank in ranks] == [(0, 1), (2, None), (1, None)]
    assert searching.told(sweep)[2].loss == pytest.approx(8 / 3)
    bench.send(m.Control("a", "resume", spared=(2,)))
    assert bench.dispatch() == lucky[1:]
    assert not report(bench, lucky[1:], [[9, 9, 9]] * 2)


def test_seeds_that_have_not_started_are_not_waited_for_and_rivals_are_met_on_the_same_seeds():
    bench, sweep = begin(2, 5, 3, early_stop=[1])
    first, second = sweep.rows
    for trial, loss in zip(first, [1, 1, 1, 50, 50], strict=True):
        bench.dispatch()
        bench.end(sweep, trial, metrics={"loss": loss})
    bench.dispatch()
    report(bench, first, [[1], [1], [1], [50], [50]])
    assert len(report(bench, second[:3], [[2]] * 3)) == 3
    assert sweep.counts["stopped"] == 2


def test_a_third_goes_on_and_no_number_is_worst():
    bench, sweep = begin(9, 1, 9, early_stop=2)
    trials = [row[0] for row in sweep.rows]
    killed = report(bench, trials, [[0, None], *([9, x] for x in range(8))])
    assert [trial.config for trial in trials if trial.id not in killed] == [1, 2, 3]
    assert report(bench, trials[1:4], [[0] * 5 + [x] for x in (3, 1, 1)]) == {trials[1].id}


def test_the_first_whole_curve_sets_the_checks_and_no_curve_is_a_warning():
    bench, sweep = begin(3, 1, 3, early_stop=True)
    silent, first, second = (row[0] for row in sweep.rows)
    bench.end(sweep, silent, metrics={"loss": 1})
    assert not report(bench, [silent, second], [[], [5] * 9])
    assert "reported no loss" in sweep.notes["early_stop"].text
    bench.end(sweep, first, metrics={"loss": 1})
    assert report(bench, [first, second], [[1] * 27, [5] * 9]) == {second.id}
    assert (sweep.rungs.after, sweep.rungs.unread) == ([3, 9], set())


def test_a_failed_seed_counts_as_worst_until_it_is_retried():
    bench, sweep = begin(2, 2, 4, early_stop=1)
    first, second = sweep.rows
    report(bench, [*first, second[0]], [[1], [1], [0]])
    bench.end(sweep, second[1], "failed", error="no")
    assert sweep.is_unwanted(second[0])
    bench.end(sweep, second[0], "cancelled")
    bench.send(m.Control("a", "retry"))
    assert bench.dispatch() == second


def test_a_grid_is_run_in_a_scattered_order():
    _, sweep = begin(16, 1, 4, early_stop=1)
    assert [trial.config for trial in sweep.running.values()] == [0, 13, 5, 10]
