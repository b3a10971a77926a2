"""Captured data, credentials and settings, through a server and its workers."""

import os

import numpy as np
import pytest
import s3fs
import xarray as xr

import jupyter_gpufarm as gf
from jupyter_gpufarm.capture.programs.kinds import Cell
from jupyter_gpufarm.client import secret_values
from jupyter_gpufarm.errors import GpuFarmWarning

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def test_a_store_is_shipped_or_else_the_sweep_pauses(cpu_farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATA_VERSION", "v2")
    xr.Dataset({"sst": ("t", np.full(4, 15.0))}).to_zarr("sst.zarr", consolidated=False)
    ds = xr.open_zarr("sst.zarr", consolidated=False, chunks=None)

    def total():
        return {"total": float(ds.sst.sum()), "version": os.environ["DATA_VERSION"]}

    shipped, left = gf.launch(total).wait(120), gf.launch(total, exclude=["sst.zarr"]).wait(120)
    os.rename("sst.zarr", "moved.zarr")
    metrics = [each.metrics for each in shipped.extend(seeds=2).wait(120).trials()]
    assert metrics == [{"total": 60, "version": "v2"}] * 2
    with pytest.warns(GpuFarmWarning, match=r"sst\.zarr.*cannot see it"):
        assert left.extend(seeds=2).wait(120).state == "paused"
    os.rename("moved.zarr", "sst.zarr")
    assert [each.metrics["total"] for each in left.resume().wait(120).trials()] == [60, 60]


def test_a_cell_gets_its_data_and_its_secret(cpu_farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_TOKEN", token := os.urandom(8).hex())
    np.savez("sst.npz", sst=[1, 2])
    (tmp_path / "login.txt").write_text(token)
    namespace = {"data": np.load("sst.npz"), "TOKEN": token}
    cell = Cell('{"total": data["sst"].sum() + len(TOKEN)}', namespace)
    sweep = gf.launch(cell, secrets=["MY_TOKEN"])
    os.remove("sst.npz")
    assert sweep.wait(120).trials()[0].metrics == {"total": 19}
    stored = b"".join(path.read_bytes() for path in sweep.path.rglob("*") if path.is_file())
    assert token.encode() not in stored
    with pytest.warns(GpuFarmWarning, match=r"MY_TOKEN is in login\.txt"):
        gf.launch(lambda: 1, secrets=["MY_TOKEN"], include=["login.txt"]).wait(120)
    namespace["data"].close()


def test_a_captured_key_is_never_stored_and_is_asked_for_after_a_restart(cpu_farm, monkeypatch):
    rig, key = cpu_farm, os.urandom(8).hex()
    fs = s3fs.S3FileSystem(key="stand-in", secret=key, endpoint_url="http://127.0.0.1:9")

    def length(default=key):
        print(fs.secret)
        return {"size": len(fs.secret) + len(default)}

    sweep = gf.launch(length, name="keyed").wait(120)
    rig.restart_server()
    sweep.extend(seeds=2).wait(120)  # this process still has the key
    rig.restart_server()
    monkeypatch.setattr(secret_values, "_captured", {})
    with pytest.raises(gf.GpuFarmError, match="repeat the launch under the same name"):
        sweep.extend(seeds=3)
    gf.launch(length, name="keyed")
    assert list(sweep.extend(seeds=3).wait(120).to_pandas()["size"]) == [32] * 3
    files = [path for path in sweep.path.parent.rglob("*") if path.is_file()]
    assert [path for path in files if key.encode() in path.read_bytes()] == []
