import json
import sys
import textwrap

import pytest
from IPython.core.interactiveshell import InteractiveShell

import jupyter_gpufarm as gf
from jupyter_gpufarm.capture.programs.kinds import Cell
from jupyter_gpufarm.errors import GpuFarmWarning
from tests.capture.programs.files import notebook_json

pytestmark = pytest.mark.usefixtures("cpu_farm")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_script_runs_as_it_was_at_the_launch(tmp_path):
    source = """
        import argparse, scale
        parser = argparse.ArgumentParser()
        parser.add_argument("--batch-size", type=int)
        parser.add_argument("--seed", type=int, default=1)
        args = parser.parse_args()
        score = args.batch_size * scale.FACTOR + args.seed
    """
    (tmp_path / "train.py").write_text(textwrap.dedent(source))
    (tmp_path / "scale.py").write_text("FACTOR = 10")
    sweep = gf.launch("train.py", {"batch_size": [1, 2]}, seeds=2, metrics=["score"])
    (tmp_path / "scale.py").write_text("FACTOR = 0")
    assert sorted(sweep.wait().to_pandas().score) == [10, 11, 20, 21]
    with pytest.raises(gf.GpuFarmError, match="Did you mean 'batch_size'"):
        gf.launch("train.py", {"batch": [1]})


def test_a_command_is_ranked_by_what_it_prints(tmp_path):
    (tmp_path / "run.sh").write_text('#!/bin/sh\necho "score 0"; echo "score $1$GPUFARM_SEED"')
    (tmp_path / "run.sh").chmod(0o755)
    metrics = {"score": r"score (\d+)"}
    sweep = gf.launch(["./run.sh", "{n}"], {"n": [1, 2]}, metrics=metrics, maximize="score").wait()
    assert [trial.metrics["score"] for trial in sweep.trials()] == [20, 10]
    assert len(sweep.history()) == 4


def test_a_function_has_patterns_and_nested_keys():
    def train(model={"depth": 1, "width": 10}):  # noqa: B006
        print(f"size={model['depth'] * model['width']}")

    sweep = gf.launch(train, {"model.depth": [2, 3]}, metrics={"size": r"size=(\d+)"}).wait()
    assert sorted(sweep.to_pandas()["size"]) == [20, 30]


def test_a_ranking_metric_that_never_appears_lists_those_that_did():
    metrics = {"loss": r"loss (\S+)"}
    sweep = gf.launch(["echo", "loss 1"], metrics=metrics, maximize="accuracy")
    with pytest.warns(GpuFarmWarning, match="Nothing can be ranked"):
        sweep.wait()
    with pytest.raises(gf.GpuFarmError, match=r"accuracy.*loss"):
        sweep.best()


def test_a_failed_notebook_comes_back_and_has_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "open-sesame")
    cells = ["import os\nn = 1\nprint(os.environ['TOKEN'])", "1 / n"]
    (tmp_path / "study.ipynb").write_text(notebook_json(*cells))
    sweep = gf.launch("study.ipynb", {"n": [0, 1]}, secrets=["TOKEN"])
    with pytest.warns(GpuFarmWarning):
        sweep.wait()
    text = sweep.trials(n=0)[0].outputs()["study.ipynb"].read_text()
    assert json.loads(text)["cells"][1]["outputs"][0]["ename"] == "ZeroDivisionError"
    assert "open-sesame" not in text


def test_a_cell_has_the_workers_device(monkeypatch):
    import torch

    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    shell = InteractiveShell()
    shell.run_cell("import torch", store_history=True)
    shell.run_cell("DEVICE = 'cuda' if torch.cuda.is_available() else 'cpu'", store_history=True)
    assert shell.user_ns["DEVICE"] == "cuda"
    cell = Cell("n = 1\ndevice = DEVICE * n", shell.user_ns)
    sweep = gf.launch(cell, {"n": [2]}, metrics=["device"]).wait()
    assert sweep.trials()[0].metrics == {"device": "cpucpu"}
