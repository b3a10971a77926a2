import math

import pytest

from jupyter_gpufarm.client.launching import preview
from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.grid.configurations import read_grid
from jupyter_gpufarm.spec.grid.filtering import configurations
from tests.spec.conftest import configs, notes

pytestmark = pytest.mark.usefixtures("write")
GRID = {"a": [1, 2, 3], "b": [1, 2], "c": [0, 1]}
ROW = {"lr": 0.1, "opt": "sgd", "batch-size": 32, "model.depth": 2, "sizes": [8, 4], "off": None}


def train(**params):
    return 0


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("0.01 < lr <= 1e-1 and not opt != 'sgd'", True),
        ("opt in ('adam', 'lion') or -lr > 0", False),
        ("batch_size * model.depth == 2 ** 6", True),
        ("len(sizes) == 2 and sizes[0] == max(sizes) and sizes == [8, 4]", True),
        ("off is not None and off > 1", False),
        ("off == null and true", True),
    ],
)
def test_expressions(where, kept):
    assert configurations(read_grid([ROW]), where) == [ROW] * kept


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("open('x')", "cannot use open"),
        ("opt.upper() == 'SGD'", "cannot use"),
        ("opt.__class__", "not in the grid"),
        ("[x for x in sizes]", "cannot use"),
        ("lr = 0.1", "cannot be read"),
        ("opt == sgd", "quote it"),
        ("lrr > 1", "Did you mean 'lr'"),
        ("seed > 0", "same seeds"),
        ("opt > 1", "fails for lr=0.1"),
        ("9 ** 9 ** 9 ** 9 > lr", "OverflowError"),
        ("opt * 10000000000", "needs numbers"),
        ("-" * 500 + "1", "nest"),
        ("1+" * 600 + "1", "characters"),
        ("lr == 0.1, opt == 'adam'", "`and`"),
    ],
)
def test_anything_else_is_refused(where, cause):
    with pytest.raises(InvalidSweep, match=cause):
        preview(train, [ROW], {"where": where})


@pytest.mark.parametrize(
    "where",
    [
        "a > b",
        lambda a, b: a > b,
        lambda b, a, margin=0: a > b + margin,
        lambda a, **rest: a > rest["b"],
        lambda config: config["a"] > config["b"],
    ],
)
def test_every_form_keeps_the_same_configurations(where):
    found = preview(train, GRID, {"where": where, "seeds": 2})
    pairs = [(2, 1), (3, 1), (3, 2)]
    assert configs(found) == [{"a": a, "b": b, "c": c} for a, b in pairs for c in (0, 1)]
    assert found.plan.trials == 12
    assert "keeps 6 of 12" in notes(found)


def test_a_function_sees_objects_and_not_their_labels():
    found = preview(train, {"f": [math.sin, math.cos]}, {"where": lambda f: f(0) == 1})
    assert configs(found) == [{"f": "cos"}]


@pytest.mark.parametrize("where", ["a > 5", lambda a: a > 5])
def test_keeping_nothing_is_refused(where):
    with pytest.raises(InvalidSweep, match="keeps none"):
        preview(train, GRID, {"where": where})


def test_a_row_without_the_parameter_is_not_guessed_at():
    with pytest.raises(InvalidSweep, match="no value for 'a'"):
        preview(train, [{"a": 1}, {"b": 1}], {"where": "a == 1"})


def test_the_limit_of_trials_counts_what_is_kept():
    grid = {"a": range(30), "b": range(30)}
    assert preview(train, grid, {"where": "a == b == 1", "seeds": 200}).plan.trials == 200


@pytest.mark.parametrize("where", ["a == b", lambda a, b: pytest.fail("it was asked")])
def test_a_huge_grid_is_refused_before_filtering(where):
    with pytest.raises(InvalidSweep, match="100,000,000 configurations before"):
        preview(train, {"a": range(10_000), "b": range(10_000)}, {"where": where})
