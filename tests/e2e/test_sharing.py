"""`gpus_per_trial="auto"` with real processes: on a modelled GPU, and on a real one."""

import time
from pathlib import Path

import pytest

import jupyter_gpufarm as gf
from tests.e2e import modelled_trial
from tests.e2e.rig import records
from tests.standins.gpus import StandInGpus

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def test_trials_share_a_modelled_gpu_and_one_that_does_not_fit_goes_again_alone(farm, tmp_path):
    gpus = StandInGpus(tmp_path / "gpus", 1)
    gpus.model()
    farm(None, {**gpus.env, "CUDA_VISIBLE_DEVICES": "0"})
    grid = {"x": range(8), "gpus": str(gpus.folder)}
    sweep = gf.launch(modelled_trial.train, grid, gpus_per_trial="auto", retries=0).wait(120)
    table = sweep.to_pandas()
    assert (set(table["state"]), table["env"].nunique()) == ({"done"}, 1)
    assert records(sweep, "share")[0]["per_gpu"] > 1
    assert {end["cause"] for end in records(sweep, "end") if "apart" in end} == {
        "GPU out of memory"
    }


@pytest.mark.gpu
@pytest.mark.timeout(1800)
def test_the_lstm_example_on_a_real_gpu(farm, monkeypatch, capsys, tmp_path):
    """Print the trials a GPU-hour of each contender. Only equal results are asserted."""
    from distributed import Client, LocalCluster

    from jupyter_gpufarm.remote.gpu.devices import discover

    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    from sst_ensemble import train as lstm

    profiles = {"gpu": {"backend": "local", "linger": 600}}
    farm(profiles, {"CUDA_VISIBLE_DEVICES": discover()[-1].visible})
    grid, seeds, seconds, results = {"hidden": [8, 32], "epochs": 1000}, 32, {}, {}
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as c,
    ):
        c.submit(lstm, epochs=1).result()
        began = time.perf_counter()
        c.gather(c.map(lstm, grid["hidden"] * seeds, epochs=grid["epochs"], pure=False))
        seconds["Dask futures, one trial a GPU"] = time.perf_counter() - began
    for share in (1, 1 / 2, 1 / 4, 1 / 8, "auto"):
        gf.launch(lstm, {"epochs": 1}, gpus_per_trial=share).wait()  # warms its template
        began = time.perf_counter()
        sweep = gf.launch(lstm, grid, seeds=seeds, gpus_per_trial=share).wait()
        seconds[f"gpus_per_trial={share}"] = time.perf_counter() - began
        results[share] = sweep.to_pandas()
    with capsys.disabled():
        for name, spent in seconds.items():
            print(f"\n{name}: {2 * seeds * 3600 / spent:,.0f} trials a GPU-hour", end="")
        print("", *(record["reason"] for record in records(sweep, "share")), sep="\n")
    assert set(results["auto"]["state"]) == {"done"}
    assert list(results["auto"]["rmse"]) == pytest.approx(list(results[1]["rmse"]), rel=1e-3)
