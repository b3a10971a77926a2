import textwrap

import pytest

from jupyter_gpufarm.capture.programs.kinds import Cell
from jupyter_gpufarm.errors import InvalidSweep


def cell(earlier, source):
    namespace = {"__name__": "__main__"}
    exec(textwrap.dedent(earlier), namespace)
    return Cell(textwrap.dedent(source), namespace)


def test_a_cell_uses_the_notebook_and_its_functions_see_the_cell(project):
    earlier = """
        import threading
        scale, hidden, result = 10, 1, threading.Lock()
        class Net:
            def size(self):
                return hidden * scale + offset
    """
    source = """
        %matplotlib inline
        from math import *
        hidden = 2
        offset: int = floor(1.5)
        %time result = Net().size()
        {"size": result}
    """
    assert project.run(cell(earlier, source), {"hidden": 3}).metrics == {"size": 31}
    assert (project.code.kind, project.notes()) == ("cell", [])


def test_a_parameter_may_be_a_variable_of_the_notebook_or_of_nobody(project):
    earlier = "lr, total, config = 1, 100, {'depth': 1}\ndef rate(): return lr"
    source = "total += rate() * config['depth'] + width + seed"
    params = {"lr": 2, "config.depth": 3, "width": 1000}
    attempt = project.run(cell(earlier, source), params, seed=10, metrics=["total"])
    assert attempt.metrics == {"total": 1116}
    assert "lr, config.depth before the cell runs" in project.notes("info")[0]
    assert project.notes() == []


def test_a_variable_that_the_cell_sets_only_sometimes_is_captured(project):
    source = "if False:\n    n = 1\nsum(n * k for k in range(3))"
    assert project.run(cell("n = 5", source)).metrics == {"value": 15}


def test_the_seed_constant_of_the_notebook_gets_the_trials(project):
    program = cell("import random\nSEED = 42", "random.seed(SEED)\nSEED")
    assert project.run(program, seed=7).metrics == {"value": 7}
    assert project.notes() == []


def test_a_literal_seed_gets_a_warning(project):
    project.run(cell("import random", "random.seed(0)"))
    assert "random.seed(0)" in project.notes()[0]


def test_a_last_line_that_is_no_result_is_ignored(project):
    outcome = project.run(cell("", "object()")).outcome
    assert (outcome.error, outcome.metrics, outcome.warnings) == (None, {}, [])


@pytest.mark.parametrize(
    ("source", "params", "words"),
    [
        ("!ls", {}, "outside IPython"),
        ("hidden = 1", {"hiden": 2}, "Did you mean 'hidden'"),
        ("print(1)", {"unused": 2}, "no parameter 'unused'"),
        ("return 1", {}, "'return' outside function"),
        ("print(lock)", {}, "'lock'"),
    ],
)
def test_refusals(project, source, params, words):
    with pytest.raises(InvalidSweep, match=words):
        project.start(cell("import threading; lock, unused = threading.Lock(), 1", source), params)
