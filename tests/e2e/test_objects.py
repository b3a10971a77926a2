"""Returned objects, figures and a failure's variables, all the way through a server."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import jupyter_gpufarm as gf
from jupyter_gpufarm.errors import GpuFarmWarning


def make_train():
    class Model:
        def __init__(self, fold):
            self.fold = fold

        def predict(self):
            return 10 * self.fold

    def train(fold):
        import os

        given, time = os.environ["DB_LOGIN"], pd.date_range(f"2000-01-0{fold}", periods=2)
        gf.report(map=Image.new("L", (2, 2)), step=fold)
        if fold == 3:
            raise ValueError(len(given))
        return {"model": Model(fold), "nse": fold, "pred": pd.Series(time.day, time)}

    return train, Model


@pytest.mark.parametrize("in_storage", [False, True])
def test_objects_figures_and_variables_come_back(cpu_farm, tmp_path, monkeypatch, in_storage):
    monkeypatch.setenv("DB_LOGIN", "hunter2-hunter2")
    (train, model), storage = make_train(), tmp_path / "store" if in_storage else None
    with pytest.warns(GpuFarmWarning, match="ValueError"):
        sweep = gf.launch(train, {"fold": [1, 2, 3]}, secrets=["DB_LOGIN"], storage=storage).wait()
    [done], [failed] = sweep.trials(fold=2), sweep.trials(fold=3)

    assert isinstance(done.result()["model"], model)
    assert list(done.outputs()) == ["figures/map-000002.png", "returned/pred.npy"]
    assert sweep.to_xarray().pred.mean(["fold", "seed"]).values.tolist() == [1, 2, 3]
    fresh = f"gf.get({sweep.name!r}).trials(fold=2)[0].result()['model'].predict()"
    command = [sys.executable, "-c", f"import jupyter_gpufarm as gf; print({fresh})"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "20\n"

    assert list(failed.outputs()) == ["figures/map-000003.png"]
    assert failed.frames[-1]["variables"]["given"] == repr("*" * 15)
    assert "    fold = 3\n" in failed.logs().rpartition("ValueError: 15\n")[2]
    with pytest.raises(gf.GpuFarmError, match="failed, so it has no result"):
        failed.result()


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_trial_gives_what_can_be_rebuilt(stored, version):
    sweep = stored(version, "finished")
    [trial] = sweep.trials(lr=3, seed=0)
    with pytest.warns(GpuFarmWarning, match="rebuilt from its metrics"):
        back = trial.result()
    assert back["score"] == 3
    np.testing.assert_array_equal(back["pred"], [3, 0])
    assert sweep.to_xarray().pred.dims[-1] == "pred_dim_0"
