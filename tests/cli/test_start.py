"""What the command does before it needs a server."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from jupyter_gpufarm.cli.main import main
from jupyter_gpufarm.spec.options.launch_options import Options

LIST_IMPORTS = """
import atexit, sys
before = set(sys.modules)
def heavy():
    packages = {name.partition(".")[0] for name in set(sys.modules) - before}
    print(*sorted(packages - sys.stdlib_module_names), file=sys.stderr)
atexit.register(heavy)
from jupyter_gpufarm.cli.main import main
main(prog_name="gpufarm")
"""


def start(*args, **env):
    """What it prints. It must import no package but click."""
    command = [sys.executable, "-c", LIST_IMPORTS, *args]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=True)
    assert done.stderr.split() == ["click", "jupyter_gpufarm"]
    return done.stdout


@pytest.mark.parametrize("args", [["--help"], ["run", "--help"], ["--version"]])
def test_help_imports_only_click(args):
    assert "gpufarm" in start(*args)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("gpufarm re", ["plain,release", "plain,results", "plain,resume", "plain,retry"]),
        ("gpufarm run train.py --max-", ["plain,--max-gpu-hours", "plain,--max-gpus"]),
        ("gpufarm run tr", ["file,tr"]),
        ("gpufarm cancel t", ["plain,train-1"]),
    ],
)
def test_completion_starts_no_server(tmp_path, line, offered):
    for name in ("train-1", "other", "trash"):
        (tmp_path / name).mkdir()
    for name in ("train-1", "other"):
        (tmp_path / name / "spec.json").touch()
    shell = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    found = start(GPUFARM_HOME=str(tmp_path), _GPUFARM_COMPLETE="bash_complete", **shell)
    assert sorted(found.split()) == offered
    assert not (tmp_path / ".farm").exists()


def test_every_option_of_launch_has_its_flag():
    flags = {parameter.name for parameter in main.commands["run"].params}
    assert flags == {*Options.model_fields, "grid", "words", "detach", "as_json"}


def test_the_module_runs_as_the_command():
    found = subprocess.check_output([sys.executable, "-m", "jupyter_gpufarm", "-h"], text=True)
    assert found == CliRunner().invoke(main, ["-h"], prog_name="gpufarm", terminal_width=78).output
