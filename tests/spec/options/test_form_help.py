"""The doubts that the form raises, and the name in the code that it copies."""

import pytest

from jupyter_gpufarm.spec.api.launcher_models import Source
from jupyter_gpufarm.spec.code import Parameter, Signature
from jupyter_gpufarm.spec.grid.configurations import read_grid
from jupyter_gpufarm.spec.options.form import Form
from jupyter_gpufarm.spec.options.launch_options import read_options
from jupyter_gpufarm.spec.planning.doubts import metric_doubt, value_doubts
from jupyter_gpufarm.spec.planning.snippets import snippets


@pytest.mark.parametrize(
    ("typed", "about", "doubted"),
    [
        ("0.01, 0.0O1", {}, "0.0O1"),
        ("1O", {"default": "5"}, "1O"),
        ("O.5", {"default": "0.1"}, "O.5"),
        ("small", {"type": "int"}, "small"),
        ("0.5, sqrt", {}, None),
        ("0.5, 'log2'", {}, None),
        ("resnet18, resnet50", {"default": "vgg"}, None),
        ("range(", {"default": "1"}, None),
    ],
)
def test_text_among_numbers_is_doubted(typed, about, doubted):
    signature = Signature(name="f", parameters=[Parameter(name="x", required=False, **about)])
    doubt = value_doubts(signature, {"x": typed}).get("grid.x")
    assert (doubt and doubt.split("'")[1]) == doubted


def test_only_a_metric_near_a_known_one_is_doubted():
    assert "Did you mean 'accuracy'" in metric_doubt("acuracy", ["loss", "accuracy"])
    assert [metric_doubt(name, ["test_accuracy"]) for name in ("", "accuracy", "nse")] == [None] * 3


def test_copied_code_has_a_name_that_follows_the_launch():
    def copied(values, **options):
        form = Form(grid={"lr": values}, options=options)
        grid, given = form.read()
        source = Source(kind="file", name="runs/my fit.py")
        return snippets(source, form, read_grid(grid), read_options(given))

    name = copied("1,2")["magic"].split("--name ")[1]
    assert name.startswith("my-fit-")
    assert f"name='{name}'" in copied("1, 2")["python"]
    assert f'name: "{name}"' in copied("1,2")["yaml"]
    assert name not in copied("1,3")["python"] + copied("1,2", seeds="2")["python"]
    assert "name='mine'" in copied("1,2", name="mine")["python"]
