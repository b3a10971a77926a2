import pytest

from jupyter_gpufarm.errors import InvalidSweep
from jupyter_gpufarm.spec.grid.configurations import TABLE, read_grid
from jupyter_gpufarm.spec.options.form import Form, filled
from jupyter_gpufarm.spec.options.launch_options import Options, read_options
from jupyter_gpufarm.spec.options.typed_words import read_form, words_of


def read(line):
    return read_form(words_of(line)).read()


@pytest.mark.parametrize(
    ("line", "grid"),
    [
        ("lr=1e-3, 1e-2 width = 64  # a remark", {"lr": [1e-3, 1e-2], "width": [64]}),
        ("a,b=(1,2),(3,4)", {("a", "b"): [(1, 2), (3, 4)]}),
        ("a=1, +b.c-d=2", {"a": [1], "+b.c-d": [2]}),
        ('text="a b",c', {"text": ["a b", "c"]}),
        ("lr=1 --grid 'my runs.csv'", {TABLE: "my runs.csv", "lr": [1]}),
    ],
)
def test_axes(line, grid):
    assert read(line) == (grid, {})


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--seeds 5 --Max-GPUs=2", {"seeds": 5, "max_gpus": "2"}),
        ("--seeds [5]", {"seeds": [5]}),
        ("--seeds range(3,5)", {"seeds": [3, 4]}),
        ("--include a,b --include c", {"include": ["a", "b", "c"]}),
        ("--env A=1,2 --env B='x y'", {"env": {"A": "1,2", "B": "x y"}}),
        ("--env A= --env B=1", {"env": {"A": "", "B": "1"}}),
        ("--metrics loss,acc", {"metrics": ["loss", "acc"]}),
        (
            r"--metrics a='a=(\d{1,3})' --metrics b=(\S+)",
            {"metrics": {"a": r"a=(\d{1,3})", "b": r"(\S+)"}},
        ),
        ("--metrics a --metrics b=(.)", {"metrics": {"a": None, "b": "(.)"}}),
        (
            "--metrics a,b=(.) --config c.yaml",
            {"metrics": {"a": None, "b": "(.)"}, "config": "c.yaml"},
        ),
        ("--pip a>=1,<2,b[c,d],e --pip f", {"pip": ["a>=1,<2", "b[c,d]", "e", "f"]}),
        ("--where \"lr < 1 and a == 'x'\"", {"where": "lr < 1 and a == 'x'"}),
    ],
)
def test_options(line, options):
    assert read(line) == ({}, options)


def test_quotes_that_a_shell_has_left_belong_to_the_value():
    where = "'x' == a or b == 'y'"
    assert read_form(["--where", where]).read()[1] == {"where": where}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lr", "neither"),
        ("train.py", "without `python`"),
        ("lr=", "no values"),
        ("lr=1 lr=2", "twice"),
        ("lr=1,,2", "lr: "),
        ("--seeds", "needs a value"),
        ("--seeds 1 --seeds 2", "twice"),
        ("--env A", "NAME=value"),
        ("--metrics a --metrics a=(.)", "'a' is given twice"),
        ("--metrics a=(.),b", "nothing after it"),
        ("--metrics a=(.),b=(.)", "one name=pattern"),
        ("-- --fast", "Fixed arguments"),
    ],
)
def test_refusals(line, cause):
    with pytest.raises(InvalidSweep, match=cause):
        read(line)


def test_blank_fields_leave_the_defaults():
    assert Form(grid={"lr": " "}, options={"seeds": ""}).read() == ({}, {})


def test_every_option_and_axis_survives_as_text():
    given = {
        "seeds": [42],
        "gpus_per_trial": 0.5,
        "max_gpus": 2,
        "profile": "t4",
        "name": "first try",
        "maximize": "val/acc",
        "metrics": {"val/acc": r"acc=(\d+), ", "f1": None},
        "config": "conf/a b.yaml",
        "where": "a > 1",
        "retries": 1,
        "timeout": "2h",
        "include": ["data", "*.txt"],
        "exclude": ["big"],
        "pip": ["a>=1,<2", "b"],
        "env": {"A": "1,2", "B": '"q"'},
        "secrets": ["TOKEN"],
        "storage": "/data",
        "race": True,
        "early_stop": {"after": [2, 5], "factor": 2.5},
        "search": "tpe",
        "samples": 9,
        "search_seed": 4,
        "description": "wider, with 'quotes'",
        "notify": True,
        "rank_by": "best",
        "average_over": ["fold", "basin"],
        "target": 0.95,
        "max_gpu_hours": 1.5,
    }
    assert {*given, "minimize", "launcher"} == set(Options.model_fields)
    grid = read_grid({"a": [1, "01", [2], {0: 1, "0": 2}], ("b", "c"): [(1, "x y"), (None, 0.5)]})
    options = read_options(given)
    axes, typed = filled(grid, options.model_dump(exclude_defaults=True)).read()
    assert (read_grid(axes), read_options(typed)) == (grid, options)
