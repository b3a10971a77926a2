"""Only the trials that would run whatever the results are may run without the server."""

from jupyter_gpufarm.core.lending import lendable
from tests.core.bench import Bench


def lent(**options):
    bench = Bench()
    return lendable(bench.open(grid={"x": range(4)}, seeds=5, **options), bench.pool.profile)


def test_a_race_lends_the_first_three_seeds():
    trials, waiting, why = lent(race=True, minimize="y")
    assert sorted(trial.turn for trial in trials) == sorted([0, 1, 2] * 4)
    assert (waiting, why) == (8, "a race needs the server")


def test_trials_with_a_launcher_wait():
    trials, waiting, _ = lent(launcher="torch", gpus_per_trial=2)
    assert (trials, waiting) == ([], 20)
