import pytest

from jupyter_gpufarm.capture.programs.kinds import Script

PARSER = """import argparse
p = argparse.ArgumentParser()
p.add_argument('--lr', type=float, default=0.5)
"""


@pytest.mark.parametrize(
    ("source", "name", "final"),
    [
        ("lr = 1\nexec('lr = 0.5')", "lr", 0.5),
        ("c = {'lr': 1}\nc.update(lr=0.5)", "c.lr", 0.5),
        (PARSER + "args = p.parse_args([])", "lr", 0.5),
        (PARSER + "args, defaults = p.parse_args(), p.parse_args([])", "lr", None),
        ("lr = 1\nlr -= lr", "lr", None),
        ("lr = 1", "lr", None),
    ],
)
def test_a_value_that_the_code_replaces_is_reported(project, source, name, final):
    outcome = project.run(Script(project.write("train.py", source)), {name: 0.1}).outcome
    assert (outcome.error, outcome.evidence.get("replaced", {}).get(name)) == (None, final)
