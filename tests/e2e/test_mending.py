"""Mended code and new axes join the sweep that they are for."""

import json
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import pytest

import jupyter_gpufarm as gf
from tests.cli.calling import gpufarm

SCRIPT = """
import argparse, os
import jupyter_gpufarm as gf
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float)
parser.add_argument("--dropout", type=float, default=0.5)
parser.add_argument("--epochs", type=int, default=1)
args = parser.parse_args()
state = gf.trial().checkpoint_dir / "state"
resumed = state.exists()
state.write_text("saved")
if args.lr > 1:
    gf.report(before=1)
    args.lr *= float(open(os.environ["NAME"] + ".txt").read())
gf.report(score=args.lr + args.dropout + args.epochs, resumed=int(resumed))
"""


@pytest.fixture(autouse=True)
def project(cpu_farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(sweep, *columns):
    views = sweep.wait(90)._get("trials")
    rows = [{**view, **view["params"], **view["metrics"]} for view in views]
    return sorted(tuple(row.get(column) for column in columns) for row in rows)


def kernel(source):
    """Run code as a fresh kernel would, and return what it says."""
    text = f"import jupyter_gpufarm as gf\n{textwrap.dedent(source)}"
    done = subprocess.run([sys.executable, "-c", text], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.filterwarnings("ignore:Sweep .* is finished")
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_script_is_mended_and_gains_an_axis_from_the_command_line(tmp_path, is_stored):
    name, script = f"script-{is_stored}", Path("train.py")
    script.write_text(SCRIPT)
    launch = ["run", "train.py", "lr=1,2,3", "--name", name]
    launch += ["--storage", tmp_path / "bucket"] * is_stored + ["--", "--epochs", 10]
    gpufarm(*launch, status=1)
    sweep = gf.get(name)
    assert "changed after" not in gpufarm("retry", name).stderr
    sweep.wait(60)

    script.write_text(SCRIPT.replace("--lr", "--rate"))
    assert "has no parameter 'lr'" in gpufarm("retry", name, "--code", script, status=2).stderr
    assert "matches no file" in gpufarm("retry", name, "--include", "none", status=2).stderr
    script.write_text(SCRIPT.replace("gf.report(before=1)", "assert args.lr < 3 or not resumed"))
    assert "train.py has changed" in gpufarm("extend", name, "dropout=0", status=2).stderr
    assert sweep._view().revisions == 1

    Path("factor.txt").write_text("100")
    script.write_text(SCRIPT + "# edited")
    said = gpufarm("retry", name, "--include", "factor.txt,*.py", "--env", "NAME=factor").stderr
    assert f"`gpufarm retry {name} --code train.py`" in said
    columns = "score", "resumed", "revision"
    assert table(sweep, *columns) == [(11.5, 0, 1), (210.5, 1, 2), (310.5, 1, 2)]

    script.write_text(SCRIPT)
    ids = {row[0] for row in table(sweep, "id")}
    assert "not known which value" in gpufarm("extend", name, "epochs=5", status=2).stderr
    assert "count as dropout=0.5" in gpufarm("extend", name, "dropout=0.25").stderr
    assert [row for row in table(sweep, "score", "dropout", "revision") if row[1] == 0.25] == [
        (11.25, 0.25, 3),
        (210.25, 0.25, 3),
        (310.25, 0.25, 3),
    ]
    assert {id_ for id_, dropout in table(sweep, "id", "dropout") if dropout == 0.5} == ids
    assert "have not changed" in gpufarm("retry", name, "--code", script).stderr
    assert "launched before" in gpufarm(*launch).stderr
    gpufarm("extend", name, "epochs=20", "--earlier", "epochs=10")
    assert table(sweep, "epochs", "score")[::6] == [(10, 11.25), (20, 21.25)]


@pytest.mark.filterwarnings("ignore:Sweep .* is finished")
@pytest.mark.parametrize("is_stored", [False, True])
def test_new_code_has_neither_the_checkpoint_nor_the_curve_of_the_old(tmp_path, is_stored):
    Path("train.py").write_text(SCRIPT)
    sweep = gf.launch("train.py", {"lr": [2]}, storage=tmp_path / "bucket" if is_stored else None)
    with pytest.raises(gf.GpuFarmError, match="NAME"):
        sweep.wait(60)
    # It saves a checkpoint and fails once before it reports, so its last attempt is a resumed one.
    mended = SCRIPT.replace("if args.lr > 1:", "assert resumed\nif False:")
    Path("train.py").write_text(mended)
    with pytest.raises(gf.GpuFarmError, match="AssertionError"):
        sweep.retry("train.py").wait(60)
    assert table(sweep.retry(), "score", "before", "revision") == [(3.5, None, 2)]


def test_a_function_and_its_grid_objects_are_mended_from_a_fresh_kernel(cpu_farm):
    code = """
        import fractions
        class Net:
            def size(self): return {}
        def train(model, width=1):
            return {{"size": width * (model().size() if isinstance(model, type) else float(model))}}
    """
    launch = 'gf.launch(train, {"model": [Net, fractions.Fraction(1, 2)]}, name="f").wait(60)'
    again = 'gf.get("f").retry().wait(60)'
    assert "changed after" not in kernel(f"{code.format('1 / 0')}    {launch}; {again}")
    said = kernel(f"{code.format(7)}    {again}")
    assert "Net changed after the code was frozen" in said
    assert "retry(code=train)" in said
    kernel(f"{code.format(7)}    gf.get('f').retry(code=train)")
    sweep = gf.get("f")
    sweep.wait(60).extend({"width": [2]}, earlier={"width": 1})
    expected = [(0.5, 1, 1), (1, 2, 2), (7, 1, 2), (14, 2, 2)]
    assert table(sweep, "size", "width", "revision") == expected
    cpu_farm.restart_server()
    assert (
        table(sweep.extend({"width": [2]}, earlier={"width": 1}), "size", "width", "revision")
        == expected
    )
    with pytest.raises(gf.GpuFarmError, match="needs 'depth'"):
        sweep.retry(lambda model, width, depth: 1)
    with pytest.raises(gf.GpuFarmError, match="no axis 'depth'"):
        sweep.extend({"depth": [2]})


def test_a_new_axis_reaches_settings_a_config_file_a_notebook_a_cell_and_a_command():
    Path("c.yaml").write_text("lr: 1\nmodel:\n  depth: 3\n")
    cells = ["lr = 1\ndepth = 3", "score = lr * depth"]

    def write_notebook(*more):
        listed = [{"cell_type": "code", "source": source} for source in (*cells, *more)]
        Path("n.ipynb").write_text(json.dumps({"cells": listed}))

    write_notebook()
    kernel(f"""
        import dataclasses, yaml
        from jupyter_gpufarm.capture.programs.kinds import Cell
        @dataclasses.dataclass
        class Settings:
            lr: float = 1
            depth: int = 3
        def of_settings(config: Settings):
            return {{"score": config.lr * config.depth}}
        def of_file():
            config = yaml.safe_load(open("c.yaml"))
            return {{"score": config["lr"] * config["model"]["depth"]}}
        gf.launch(of_settings, {{"lr": [2]}}, name="settings").extend({{"depth": [5]}})
        gf.launch(of_file, {{"lr": [2]}}, name="file", config="c.yaml")
        gf.get("file").extend({{"model.depth": [5]}})
        cell = Cell({chr(10).join(cells)!r}, globals())
        gf.launch(cell, {{"lr": [2]}}, name="cell", metrics="score")
        gf.get("cell").extend({{"depth": [5]}})
    """)
    gf.launch("n.ipynb", {"lr": [2]}, name="notebook", metrics="score")
    write_notebook("# Then we looked further.")
    with warnings.catch_warnings(action="error"):
        gf.get("notebook").extend({"depth": [5]})
    line = 'echo "score: $((GPUFARM_PARAM_LR * ${GPUFARM_PARAM_DEPTH:-3}))"'
    command = gf.launch(["sh", "-c", line], {"lr": [2]}, name="command", maximize="score")
    with pytest.raises(gf.GpuFarmError, match="`width` is not passed"):
        command.extend({"width": [5]}, earlier={"width": 3})
    with pytest.raises(gf.GpuFarmError, match="`lr` is not passed"):
        command.retry(["echo", "score: 1"])
    command.extend({"depth": [5]}, earlier={"depth": 3})
    for name in ("settings", "file", "cell", "notebook", "command"):
        axis = "model.depth" if name == "file" else "depth"
        assert table(gf.get(name), axis, "score") == [(3, 6), (5, 10)], name
    write_notebook("score += 1")
    with pytest.warns(UserWarning, match=r"n.ipynb changed .* retry\(code='n.ipynb'\)"):
        gf.get("notebook").retry()


def test_a_sweep_file_brings_only_the_options_that_it_has_changed():
    Path("train.py").write_text(SCRIPT)
    text = "script: train.py\ngrid:\n  lr: [1]\ntimeout: 50\nenv:\n  A: 1\n  B: {}\n"
    Path("sweep.yaml").write_text(text.format(1))
    gpufarm("run", "sweep.yaml", "--name=yaml", "--timeout=70", "--", "--epochs", 10)
    Path("sweep.yaml").write_text(text.format(2))
    sweep = gf.get("yaml").retry("sweep.yaml", pip="numpy>1").retry(pip="NumPy>1.1")
    newest = sweep._get("revisions")[-1]
    assert newest["code"]["program"]["args"] == ["--epochs", "10"]
    options = [newest["options"][name] for name in ("timeout", "env", "pip")]
    assert options == [70, {"A": "1", "B": "2"}, ["NumPy>1.1"]]
    assert newest["code_from"] == 1


@pytest.mark.filterwarnings("ignore:Sweep .* is paused")
def test_a_sweep_of_the_first_format_is_mended_and_gains_an_axis(stored):
    sweep = stored(1, "finished").retry(lambda lr, shape, more=0: {"score": 100 + more})
    assert table(sweep, "revision").count((2,)) == 1
    rows = table(sweep.extend({"more": [1]}), "more", "revision", "state")
    assert rows == [(0, 1, "done")] * 5 + [(0, 2, "done")] + [(1, 2, "done")] * 6
