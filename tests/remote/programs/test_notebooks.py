import json
import sys

import nbformat
import pytest

from jupyter_gpufarm.capture.programs.kinds import Notebook
from jupyter_gpufarm.remote.job import Runtime
from tests.capture.programs.files import notebook_json


def notebook(project, *cells, name="study.ipynb"):
    return Notebook(project.write(name, notebook_json(*cells)))


def executed(attempt):
    assert attempt.outcome
    copy = nbformat.read(attempt.folder.outputs / "study.ipynb", as_version=4)
    nbformat.validate(copy)
    return copy.cells


def test_the_executed_notebook_has_the_values_and_outputs_of_its_trial(project):
    cells = [
        "%load_ext autoreload\nhidden = 10  # units\nSEED = 42\ndouble = 2 * hidden",
        "print(double)\n!echo from a shell\ndisplay({'seed': SEED})\ndouble + 1",
        "%%time\nimport random, jupyter_gpufarm as gf\ngf.report(draw=random.random())",
    ]
    attempt = project.run(notebook(project, *cells), {"hidden": 3}, seed=1, metrics=["double"])
    assert attempt.metrics == {"double": 6}
    assert attempt.reports[0][2] == {"draw": 0.13436424411240122}
    first, second, _ = executed(attempt)
    assert "hidden = 3  # units\nSEED = 1" in first.source
    printed, shown, result = second.outputs
    assert printed.text.split() == ["6", "from", "a", "shell"]
    assert (shown.data["text/plain"], result.data["text/plain"]) == ("{'seed': 1}", "7")


@pytest.mark.parametrize("imports", [(), ("matplotlib",)])
def test_figures_are_kept(project, imports):
    magic = "" if imports else "%matplotlib widget\n"
    program = notebook(project, f"{magic}import matplotlib.pyplot as plt\nplt.plot([1, 2]);")
    attempt = project.run(program, runtime=Runtime(sys.executable, imports))
    assert "image/png" in executed(attempt)[0].outputs[-1].data


def test_a_failed_notebook_is_kept_up_to_its_error(project):
    attempt = project.run(notebook(project, "n = 1\nprint('fine')", "1 / n", "print()"), {"n": 0})
    assert attempt.outcome.error == "ZeroDivisionError: division by zero"
    assert "In cell 2 of study.ipynb" in attempt.outcome.traceback
    assert "interactiveshell" not in attempt.outcome.traceback
    kinds = [[output.output_type for output in cell.outputs] for cell in executed(attempt)]
    assert kinds == [["stream"], ["error"], []]


def test_a_cancelled_notebook_keeps_the_cells_that_finished(project):
    program = notebook(project, "print('one')", "import signal\nprint('waiting')\nsignal.pause()")
    attempt = project.start(program).says("waiting")
    attempt.terminate(60)
    assert attempt.outcome.cause == "stopped"
    assert executed(attempt)[0].outputs[0].text == "one\n"


def test_a_trial_neither_installs_nor_launches(project):
    cells = [
        "%pip install absent\nif True:\n    !pip install -q absent\n%load_ext jupyter_gpufarm",
        "import jupyter_gpufarm as gf\nlr = 0.1\nprint('trained', lr)",
        "sweep = gf.launch(\n    'study.ipynb', {'lr': [1]}\n)\nprint('after')",
        "best = sweep.wait().best()\nfor name in best:\n    print(name)",
        "%%gpufarm lr=1,2\nprint('inner')",
        "other = %gpufarm run study.ipynb\nother.wait()",
    ]
    assert project.output(notebook(project, *cells), {"lr": 2}) == "trained 2\nafter"
    installs, launches = project.notes("info")
    assert "%pip install absent" in installs
    assert "cell 1, 3, 4, 5, 6" in launches


def test_the_cell_tagged_parameters_comes_first(project):
    cells = ["n = 1", ("n = 2", "parameters"), ("1 / 0", "raises-exception"), "print(n)"]
    assert project.output(notebook(project, *cells), {"n": 5}) == "5"


def test_a_notebook_runs_in_its_own_folder(project):
    project.write("lib/tools.py", "NAME = 'tools'")
    project.write("data/x.txt", "data")
    project.write("notes/prepare.py", "print('prepared')")
    source = "import sys\nsys.path.append('../lib')\nimport tools\n%run prepare.py\n"
    source += "print(tools.NAME, open('../data/x.txt').read())"
    program = notebook(project, source, name="notes/study.ipynb")
    assert "include=" in project.run(program).outcome.error
    assert "include=['data/x.txt']" in project.notes()[0]
    assert project.output(program, include=["data/x.txt"]) == "prepared\ntools data"
    assert project.notes() == []


def test_a_printed_secret_is_not_in_the_copy(project):
    runtime = Runtime(sys.executable, env=(("TOKEN", 'open"sesame'),))
    program = notebook(project, "import os\nprint(os.environ['TOKEN'])")
    attempt = project.run(program, runtime=runtime, secrets=["TOKEN"])
    assert executed(attempt)[0].outputs[0].text == "***********\n"


def test_a_worker_without_ipython_says_so_before_any_cell(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['IPython'] = None")
    runtime = Runtime(sys.executable, env=(("PYTHONPATH", str(tmp_path)),))
    attempt = project.run(notebook(project, "print('ran')"), runtime=runtime)
    assert 'pip=["ipython"]' in attempt.outcome.error
    assert attempt.log == ""


def test_a_mark_and_windows_line_ends_change_nothing(project):
    clean = notebook_json("%env A=1\nword = 'é'; n = (\n1)\nprint(word * n)")
    saved = json.dumps(json.loads(clean.replace("\\n", "\\r\\n")), indent=1, ensure_ascii=False)
    path = project.write("study.ipynb", saved.replace("\n", "\r\n").encode("utf-8-sig"))
    assert project.output(Notebook(path), {"n": 2}).endswith("éé")


def test_a_failure_keeps_the_notebooks_own_variables(project):
    attempt = project.run(notebook(project, "import os\ndef f(): pass\nrate = 2\nrate", "rate / 0"))
    assert [frame["variables"] for frame in attempt.outcome.frames] == [{"rate": "2"}]
