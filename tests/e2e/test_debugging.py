"""`trial.debug()` and `gpufarm debug`, on sweeps that really ran and failed."""

import argparse
import io
import json
import logging
import os
import pdb
import random
import signal
import subprocess
import sys
import traceback

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

import jupyter_gpufarm as gf
from tests.cli.calling import PROGRAM, gpufarm

HELPER = """\
import json
def check(lr, drawn):
    if lr > 1:
        json.loads(f"frozen {lr}")
"""
BODY = """\
import atexit, logging, os, random, numpy as np, debugged_helper
drawn = (random.random(), np.random.rand(), np.random.default_rng().random())
print("drawn", drawn, os.environ["FLAVOUR"], open("data.txt").read())
open("written.txt", "w").write("x")
atexit.register(open, "at-exit.txt", "w")
logging.getLogger().addHandler(logging.FileHandler("run.log"))
debugged_helper.check(lr, drawn)
"""
SCRIPT = f"""\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=int, default=0)
lr = parser.parse_args().lr
{BODY}"""
LAUNCH = f"""\
import textwrap, jupyter_gpufarm as gf
from IPython import InteractiveShell
from pathlib import Path
shell, body = InteractiveShell.instance(), {BODY!r}
shell.run_cell("def train(lr):\\n" + textwrap.indent(body, "    "), store_history=True)
options = dict(seeds=[7], env={{"FLAVOUR": "mint"}}, include="data.txt", retries=0)
for name, code in dict(
    function=shell.user_ns["train"], script="train.py", notebook="train.ipynb",
    command=["python", "train.py", "--lr", "{{lr}}"],
).items():
    gf.launch(code, {{"lr": [1, 2]}}, name=name, **options)
shell.run_line_magic("load_ext", "jupyter_gpufarm")
line = "lr=1,2 --seeds 7, --env FLAVOUR=mint --include data.txt --retries 0 --name cell"
shell.run_cell_magic("gpufarm", line, body)
for sweep in gf.sweeps():
    sweep.wait(120)
"""


@pytest.fixture(scope="module")
def launched(cpu_farm, tmp_path_factory):
    """A folder from which each kind of code was launched, and whose files were then edited."""
    folder = tmp_path_factory.mktemp("project")
    files = {"debugged_helper.py": HELPER, "train.py": SCRIPT, "data.txt": "shipped"}
    cells = [nbformat.v4.new_code_cell(source) for source in ("lr = 0", BODY)]
    files["train.ipynb"] = json.dumps(nbformat.v4.new_notebook(cells=cells))
    for name, text in files.items():
        (folder / name).write_text(text)
    subprocess.run([sys.executable, "-B", "-c", LAUNCH], cwd=folder, check=True)
    for name in files:
        (folder / name).write_text("EDITED = True\n")
    return folder


@pytest.fixture
def project(launched, monkeypatch):
    monkeypatch.chdir(launched)
    monkeypatch.syspath_prepend(launched)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert __import__("debugged_helper").EDITED
    yield launched
    del sys.modules["debugged_helper"]


def state_of_process():
    return {
        "places": (os.getcwd(), dict(os.environ), sys.path[:], sys.argv[:], sys.meta_path[:]),
        "modules": [sys.modules.get(name) for name in ("__main__", "debugged_helper")],
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "hooks": (argparse.ArgumentParser.parse_known_args, random.Random.__init__, pdb.Pdb),
        "handlers": (logging.getLogger().handlers[:], signal.getsignal(signal.SIGTERM)),
        "trial": gf.trial().id,
    }


def files_in(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


@pytest.mark.parametrize("kind", ["function", "script", "notebook", "cell"])
def test_the_frozen_code_stops_at_its_error_and_leaves_no_trace(project, kind, monkeypatch, capsys):
    sweep = gf.get(kind)
    [trial] = sweep.trials(lr=2)
    before = state_of_process(), files_in(project, sweep.path)
    for _ in range(2):
        monkeypatch.setattr(sys, "stdin", io.StringIO("p ('lr is', lr)\nl\ndown\np s\nq\n"))
        trial.debug()
        shown = capsys.readouterr().out
        assert trial.logs().splitlines()[0] in shown  # the same draws, variable and file
        assert "('lr is', 2)" in shown
        assert '->\t        json.loads(f"frozen {lr}")' in shown
        assert "'frozen 2'" in shown  # from the library's frame
        assert (state_of_process(), files_in(project, sweep.path)) == before
    assert np.random.default_rng().random() != np.random.default_rng().random()


def test_code_that_does_not_fail_here_and_a_command_say_so(project, capfd):
    gf.get("script").trials(lr=1)[0].debug()
    assert "It ran to its end with no error" in capfd.readouterr().out
    before = state_of_process()
    gf.get("command").trials(lr=2)[0].debug()
    shown = capfd.readouterr()
    assert "JSONDecodeError" in shown.err
    assert "The command exited with status 1" in shown.out
    assert state_of_process() == before


def test_the_command_line_takes_the_first_failure_and_reads_a_pipe(project):
    before = files_in(project)
    done = subprocess.run(
        [*PROGRAM, "debug", "script"], input="p lr * 100\n", capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "(Pdb) 200\n" in done.stdout
    assert files_in(project) == before  # the code's exit hook did not run here
    start = gf.get("script").trials(lr=1)[0].id[:-1]
    assert "lr=1 seed=7" in gpufarm("debug", "script", start).stdout
    assert "has no trial 'zz'" in gpufarm("debug", "script", "zz", status=2).stderr


def test_a_kernel_asks_for_the_commands_and_is_whole_afterwards(project):
    manager, client = start_new_kernel(cwd=project)
    shown, typed = [], []

    def run(code):
        reply = client.execute_interactive(
            code,
            allow_stdin=True,
            stdin_hook=lambda _: client.input(typed.pop(0)),
            output_hook=lambda message: shown.append(message["content"]),
            timeout=120,
        )
        assert reply["content"]["status"] == "ok", reply["content"]

    try:
        run("import jupyter_gpufarm as gf; mine = get_ipython()")
        for kind in ("notebook", "function", "cell", "script"):
            typed[:], shown[:] = ["p lr * 111", "q"], []
            run(f"gf.get({kind!r}).trials(lr=2)[0].debug()")
            assert "222\n" in "".join(each.get("text", "") for each in shown)
        run("import IPython, __main__; assert IPython.get_ipython() is __main__.mine")
        run("import matplotlib.pyplot as plt; plt.plot([1, 2]);")
        assert any("image/png" in each.get("data", ()) for each in shown)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_function_whose_source_was_never_in_a_file(cpu_farm, monkeypatch, capsys):
    scope = {"__name__": "__main__"}
    exec("def train(lr):\n    return 1 / (lr - 2)", scope)
    with pytest.warns(UserWarning, match="1 failed"):
        sweep = gf.launch(scope["train"], {"lr": [1, 2]}, retries=0).wait(120)
    monkeypatch.setattr(sys, "stdin", io.StringIO("p lr * 100\n"))
    sweep.trials(lr=2)[0].debug()
    assert "(Pdb) 200\n" in capsys.readouterr().out


def test_a_sweep_of_the_first_format(stored, monkeypatch):
    [trial] = stored(1, "finished").trials(lr=3, seed=1)
    if sys.version_info[:2] != (3, 11):
        with pytest.raises(gf.GpuFarmError, match=r"frozen by Python 3\.11"):
            trial.debug()
        return
    stops = []
    monkeypatch.setattr(pdb, "post_mortem", stops.append)
    trial.debug()
    *_, (frame, _) = traceback.walk_tb(stops[0])
    assert (frame.f_locals["lr"], frame.f_locals["seed"]) == (3, 1)
