"""Sweeps that an earlier version stored open whole, and go on. Never edit these fixtures."""

import json
import shutil
import sys

import numpy as np
import pytest

import jupyter_gpufarm as gf
from tests.e2e.rig import FORMATS, records, remove


@pytest.fixture(scope="module", params=FORMATS, ids=lambda path: path.name)
def home(request, cpu_farm):
    """A home that has the same five sweeps, in each format in turn, before its server starts."""
    with cpu_farm.server_away():
        for oldest in FORMATS[0].iterdir():
            shutil.copytree(request.param / oldest.name, cpu_farm.home / oldest.name)
    yield cpu_farm.home
    for sweep in gf.sweeps():
        remove(sweep)


def test_a_finished_sweep_opens_whole(home):
    sweep = gf.get("finished")
    table = sweep.to_pandas()
    assert sweep.state == "finished"
    assert list(table["state"]) == ["done"] * 5 + ["failed"]
    np.testing.assert_array_equal(table["score"], [1, 2, 2, np.nan, 3, np.nan])
    assert sweep.best() == {"lr": 1, "shape": (4, 4)}
    assert list(sweep.history()["loss"]) == [1, 1, 2, 2, 3, 3]
    [trial] = sweep.trials(lr=3, seed=0)
    assert trial.logs() == "héllo\n"
    assert trial.outputs()["model.txt"].read_text() == "weights"
    assert list(np.load(trial.outputs()["returned/pred.npy"])) == [3, 0]


@pytest.mark.parametrize("name", ["interrupted", "interrupted-script"])
def test_a_long_interrupted_sweep_comes_back_paused_and_goes_on_from_its_checkpoint(home, name):
    sweep = gf.get(name)
    with pytest.warns(UserWarning, match="interrupted over a day ago"):
        assert sweep.wait(60).state == "paused"
    frozen_by = json.loads((sweep.path / "spec.json").read_text())["code"]["python"]
    if name == "interrupted" and not sys.version.startswith(f"{frozen_by}."):
        with pytest.warns(UserWarning, match="cannot cross minor versions"):
            sweep.resume().wait(120)
        return
    table = sweep.resume().wait(120).to_pandas()
    assert list(table["score"]) == [10, 11, 12, 20, 21, 22]
    assert json.loads((sweep.path / "spec.json").read_text())["format"] == len(FORMATS)
    assert list(table["attempts"]) == [1, 1, 1, 1, 2, 1]
    assert list(sweep.history().dropna(subset="loss")["step"]) == [0, 1, 2] * 6
    assert sweep.trials(lr=2, seed=1)[0].logs().count("epoch 0") == 1


def test_a_function_with_a_device_a_tensor_an_array_and_a_module_resumes_and_extends(home):
    sweep = gf.get("captured")
    with pytest.warns(UserWarning, match="interrupted over a day ago"):
        assert sweep.wait(60).state == "paused"
    assert list(sweep.to_pandas()["state"]) == ["done", "queued"] * 2
    frozen_by = json.loads((sweep.path / "spec.json").read_text())["code"]["python"]
    if not sys.version.startswith(f"{frozen_by}."):
        pytest.skip(f"Its function runs only on Python {frozen_by}.")
    sweep.resume().wait(120)
    table = sweep.extend({"lr": [3]}).wait(120).to_pandas()
    assert list(table["score"]) == [1060, 1061, 1120, 1121, 1180, 1181]
    assert list(table["attempts"]) == [1, 2, 1, 1, 1, 1]
    assert list(table["loss"]) == [1, 1, 2, 2, 3, 3]
    assert list(table["total"]) == [sum(each % 7 for each in range(2**17))] * 6
    assert list(table["batch"]) == [8] * 6  # it was 24 where the sweep was launched
    assert sweep.trials(lr=3, seed=1)[0].logs() == "cpu cpu cpu\n"


def test_a_sweep_that_finished_with_no_server_and_a_bad_device_opens_whole(stored):
    sweep = stored(2, "night")
    table = sweep.to_pandas()
    assert (sweep.state, list(table["loss"])) == ("finished", list(range(8)))
    assert list(table["attempts"]) == [2] + [1] * 7
    assert all(records(sweep, kind) for kind in ("lend", "recall", "pardon", "set_aside"))
    assert any("loan" in start for start in records(sweep, "start"))


def test_a_mended_and_pruned_sweep_opens_with_its_ranking_and_its_objects(stored):
    sweep = stored(3, "mended")
    table = sweep.summary("f1")
    assert table[["lr", "depth", "mean", "revision"]].values.tolist() == [
        [1, 1, 1, "1"],
        [1, 2, 1, "2"],
        [2, 1, 2, "1+2"],
        [2, 2, 2, "2"],
    ]
    assert list(sweep.summary()["mean"]) == [1.5, 1.5, 2.5, 2.5]
    with pytest.warns(UserWarning, match="prune"):
        assert list(sweep.to_xarray().pred.sel(lr=1).mean(["depth", "fold", "seed"])) == [1, 1]
    frozen_by = json.loads((sweep.path / "spec.json").read_text())["code"]["python"]
    if sys.version.startswith(f"{frozen_by}."):
        assert sweep.trials(lr=1)[0].result()["model"].lr == 1


def test_a_sweep_that_shared_its_gpu_opens_whole(stored):
    sweep = stored(3, "shared")
    assert [trial.outputs()["x.txt"].read_text() for trial in sweep.trials()] == list("01234567")
    assert set(sweep.to_pandas()["state"]) == {"done"}
    assert all(records(sweep, kind) for kind in ("free", "share"))


def test_a_sweep_from_a_newer_version_is_refused_and_left_alone(home):
    staged = shutil.copytree(home / "finished", home.with_name("newer"))
    (staged / "spec.json").write_text(newer := json.dumps({"format": 99, "anything": "else"}))
    file = staged.rename(home / "newer") / "spec.json"
    with pytest.raises(gf.GpuFarmError, match=r"newer jupyter-gpufarm \(format 99.*Upgrade"):
        gf.get("newer")
    assert file.read_text() == newer
    shutil.rmtree(file.parent)
