import json

import pytest

from jupyter_gpufarm.capture.programs.kinds import Notebook
from jupyter_gpufarm.capture.programs.program import signature_of_program
from jupyter_gpufarm.errors import InvalidSweep

from .files import notebook_json, warnings_of


def defaults(root, path, names=()):
    signature = signature_of_program(Notebook(path), root, names)
    return {each.name: each.default for each in signature.parameters}


def test_literals_are_found_among_magics(root, write):
    cells = [
        "!echo it's \\\n  long\nlr = 1e-3\nfiles = !ls\ntext = '''\n%kept'''\nlen?\nnet = Net()",
        "%%bash\nshell=1",
        "%%time\nrest = (7\n% 2)\nn = 2",
        "  indented = True",
        "pip install x",
    ]
    path = write("a.ipynb", notebook_json(*cells))
    assert defaults(root, path, ["net"]) == {
        "lr": "0.001",
        "text": '"\n%kept"',
        "net": None,
        "n": "2",
        "indented": "true",
    }


def test_a_tagged_cell_is_what_a_form_offers(root, write):
    path = write("a.ipynb", notebook_json("a = 1", ("b = 2", "parameters")))
    assert defaults(root, path) == {"b": "2"}
    assert defaults(root, path, ["a"]) == {"a": "1", "b": "2"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (notebook_json("hiden = 1"), "Did you mean 'hiden'"),
        (notebook_json("hidden = 1", "\nx ="), "Cell 2 of a.ipynb, line 2 is not valid Python"),
        (notebook_json("x <- 1", language="R"), "only Python notebooks"),
        ("<<<<<<< HEAD", "not a notebook"),
        ("[]", "no list of cells"),
    ],
)
def test_refusals(freeze, write, text, words):
    with pytest.raises(InvalidSweep, match=words):
        freeze(Notebook(write("a.ipynb", text)), {"hidden": [1]})


def test_a_second_assignment_and_a_literal_seed_get_warnings(freeze, write):
    path = write("a.ipynb", notebook_json("n = 1", "np.random.seed(0)", "n = 2"))
    again, seed = warnings_of(freeze(Notebook(path), {"n": [3]}))
    assert "again in cell 3" in again
    assert "np.random.seed(0)" in seed


def test_running_and_saving_a_notebook_leaves_its_digest(freeze, write):
    notebook = json.loads(notebook_json("n = 1"))
    before = freeze(Notebook(write("a.ipynb", json.dumps(notebook)))).digest
    notebook["cells"][0].update(execution_count=4, outputs=[{"text": "x"}], id="new")
    assert freeze(Notebook(write("a.ipynb", json.dumps(notebook)))).digest == before
    assert freeze(Notebook(write("a.ipynb", notebook_json("n = 2")))).digest != before
