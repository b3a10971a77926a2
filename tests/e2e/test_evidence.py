"""What trials see of themselves reaches the user, from workers that can't see the home."""

import os
import random
import signal
import warnings
from pathlib import Path

import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.errors import GpuFarmWarning


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def test_an_unused_value_is_warned_of_while_the_sweep_runs(cpu_farm, gate):
    hold = gate.hold

    def train(lr, seed):
        if seed:
            hold()
        return {"loss": random.random()}

    sweep = gf.launch(train, {"lr": [0.1, 0.2]}, seeds=2, minimize="loss")
    with warnings.catch_warnings(action="error"), pytest.raises(GpuFarmWarning, match="'lr'"):
        sweep.wait(120)
    assert sweep.state == "running"
    gate.open()
    with pytest.warns(GpuFarmWarning, match="'lr' changes nothing"):
        sweep.wait(120)
    assert "no verdict on 'lr'" in cpu_farm.get(f"sweeps/{sweep.name}/summary")["verdict"]
    with pytest.warns(GpuFarmWarning, match="'lr' changes nothing"):
        gf.get(sweep.name).best()


def test_a_hidden_seed_is_warned_of_though_the_results_differ(cpu_farm):
    Path("train.py").write_text(
        "import os, random\n"
        "getattr(random, 'se' + 'ed')(6 * 7)\n"
        "print('loss:', random.random() + int.from_bytes(os.urandom(4)) / 1e12)\n"
    )
    with pytest.warns(GpuFarmWarning, match="reseeds random with 42"):
        sweep = gf.launch("train.py", seeds=2, minimize="loss").wait(120)
    notes = cpu_farm.get(f"sweeps/{sweep.name}/status")["notes"]
    assert {"level": "info", "text": "'loss' is taken from the printed lines."} in notes
    assert sweep.summary()["mean"][0] == pytest.approx(random.Random(42).random(), abs=0.01)


def test_code_that_stops_politely_at_an_outside_sigterm_runs_again(cpu_farm):
    def train():
        stop = []
        signal.signal(signal.SIGTERM, lambda *_: stop.append(True))
        for epoch in range(1, 101):
            if (epoch, gf.trial().attempt) == (3, 1):
                os.kill(os.getpid(), signal.SIGTERM)
            if stop:
                break
        return {"epochs": epoch}

    (trial,) = gf.launch(train).wait(120).trials()
    assert (trial.metrics, trial.attempts) == ({"epochs": 100}, 2)


def test_files_that_a_worker_lacks_or_keeps_are_named(gpu_farm):
    Path("data").mkdir()
    Path("data/basin_7.txt").write_text("42")

    def train(basin):
        flow = int(Path("data", f"basin_{basin}.txt").read_text())
        Path("../models/m.txt").write_text("kept")
        Path.home().joinpath("m.txt").write_text("lost")
        return flow

    with warnings.catch_warnings(action="ignore"), pytest.raises(gf.GpuFarmError) as failure:
        gf.launch(train, {"basin": [7]}).wait(120)
    assert "This machine has 'data/basin_7.txt'" in str(failure.value)
    assert "include=['data']" in str(failure.value)
    with pytest.warns(GpuFarmWarning, match=r"wrote /\S+/m\.txt outside"):
        (trial,) = gf.launch(train, {"basin": [7]}, include=["data"]).wait(120).trials()
    assert trial.metrics == {"value": 42}
    assert trial.outputs()["from-parent-folder/models/m.txt"].read_text() == "kept"


def test_data_beside_the_working_folder_keeps_its_place_and_is_no_output(cpu_farm):
    Path("../data").mkdir()
    Path("../data/n.txt").write_text("7")
    Path("train.py").write_text("total = int(open('../data/n.txt').read())")
    sweep = gf.launch("train.py", include=["../data"], maximize="total").wait(120)
    assert [(trial.metrics, trial.outputs()) for trial in sweep.trials()] == [({"total": 7}, {})]
