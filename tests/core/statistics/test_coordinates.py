import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.core.statistics.coordinates import coordinates
from tests import specs


@pytest.mark.parametrize(
    ("drawn", "labels"),
    [
        (gf.loguniform(1e-4, 0.1), "0.0001 0.001 0.01 0.1"),
        (gf.loguniform(0.003, 0.2), "0.003 0.005 0.01 0.02 0.05 0.1 0.2"),
        (gf.loguniform(0.9, 0.99), "0.9 0.92 0.94 0.96 0.98 0.99"),
        (gf.uniform(0, 0.7), "0 0.2 0.4 0.6 0.7"),
        (gf.uniform(1, 3, 1), "1 2 3"),
        (gf.normal(0, 1), "-2 -1 0 1 2"),
        (gf.lognormal(0, 2), "0.01 0.1 1 10 100"),
    ],
)
def test_the_ticks_of_a_range_are_round(drawn, labels):
    sweep = specs.sweep(grid={"x": drawn}, seeds=1, search="random", samples=2)
    [axis] = coordinates(sweep, len(sweep.configs))
    assert " ".join(label for _, label in axis.ticks) == labels
