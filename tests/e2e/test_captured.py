"""Captured data, credentials and settings, through a server and its workers."""

import os

import numpy as np
import pytest
import s3fs
import xarray as xr

import jupyter_gpufarm as gf
from jupyter_gpufarm.client import secrets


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
    with pytest.raises(gf.GpuFarmError, match=r"sst\.zarr.*cannot see it"):
        left.extend(seeds=2).wait(120)
    os.rename("moved.zarr", "sst.zarr")
    assert [each.metrics["total"] for each in left.resume().wait(120).trials()] == [60, 60]


def test_a_captured_key_is_never_stored_and_is_asked_for_after_a_restart(farm, monkeypatch):
    rig, key = farm(), os.urandom(8).hex()
    fs = s3fs.S3FileSystem(key="stand-in", secret=key, endpoint_url="http://127.0.0.1:9")

    def length(default=key):
        print(fs.secret)
        return {"size": len(fs.secret) + len(default)}

    sweep = gf.launch(length, name="keyed").wait(120)
    rig.kill_server()
    sweep.extend(seeds=2).wait(120)  # this process still has the key
    rig.kill_server()
    monkeypatch.setattr(secrets, "_captured", {})
    with pytest.raises(gf.GpuFarmError, match="repeat the launch under the same name"):
        sweep.extend(seeds=3)
    gf.launch(length, name="keyed")
    assert list(sweep.extend(seeds=3).wait(120).to_pandas()["size"]) == [32] * 3
    files = [path for path in sweep.path.parent.rglob("*") if path.is_file()]
    assert [path for path in files if key.encode() in path.read_bytes()] == []
