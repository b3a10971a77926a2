"""Each surface takes the options from their one declaration."""

import inspect
import pydoc
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.spec.options.launch_options import OPTIONS, read_options

ROOT = Path(__file__).parents[3]


def test_the_generated_files_are_current():
    subprocess.run([sys.executable, ROOT / "scripts/generate_options.py", "--check"], check=True)


def test_launch_shows_its_options_and_their_help():
    assert list(inspect.signature(gf.launch).parameters) == ["code", "grid", *OPTIONS, "misspelt"]
    shown = " ".join(pydoc.plaintext.document(gf.launch).split())
    for name, option in OPTIONS.items():
        assert f"{name}: {option.help}" in shown


def test_an_editor_completes_the_options_from_the_source_alone():
    source = "import jupyter_gpufarm as gf\ngf.launch(print, max_gp"
    script = jedi.Script(
        source, project=jedi.Project(ROOT), environment=jedi.InterpreterEnvironment()
    )
    assert [found.name for found in script.complete()] == ["max_gpu_hours=", "max_gpus="]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seed": 3}, "no option 'seed'. Did you mean 'seeds'"),
        ({"retries": -1}, "retries cannot be"),
    ],
)
def test_launch_refuses_a_bad_option_in_its_own_words(given, message):
    with pytest.raises(gf.GpuFarmError, match=message):
        gf.launch(lambda: 1, **given)


def test_the_options_that_judge_results_are_named_when_they_are_on():
    assert read_options({"search": "sobol", "max_gpu_hours": 1, "race": "off"}).judging() == []
    on = read_options({"race": True, "early_stop": 2, "search": "tpe", "target": 0})
    assert on.judging() == ["race", "early_stop", "search", "target"]
