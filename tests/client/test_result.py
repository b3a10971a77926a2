"""`Trial.result`, for values that need no process of their own."""

import collections
import threading

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from jupyter_gpufarm.errors import GpuFarmError, GpuFarmWarning
from jupyter_gpufarm.remote.trial.masking import Mask
from tests.client.returning import collected, result, where

Scores = collections.namedtuple("Scores", "loss accuracy")
LARGE = np.random.default_rng(0).random((20_000, 2))
TIME = pd.date_range("2000", periods=len(LARGE), name="time")


@pytest.fixture
def outputs(tmp_path):
    return tmp_path / "outputs"


@pytest.mark.parametrize(
    "value",
    [
        None,
        float("inf"),
        {"a": {"b": 1, "$float": "text"}, "none": None},
        np.float32(0.1),
        {"a": {"b": np.float64("nan")}, "ok": np.True_},
        {1: np.float32(0.5)},
        Scores(np.float64(0.1), 2),
    ],
    ids=repr,
)
def test_scalars_come_back_as_they_were_and_need_no_file(outputs, value):
    assert repr(result(collected(value, outputs), outputs, pruned=True)) == repr(value)
    assert list(outputs.parent.rglob("*")) == [outputs]


@pytest.mark.parametrize(
    "value",
    [
        LARGE,
        LARGE.tolist(),
        list(LARGE.T),
        np.ma.masked_less(LARGE, 0.5),
        dask.array.from_array(LARGE),
        xr.DataArray(LARGE, {"time": TIME}, ("time", "x"), "q", {"units": "m"}).chunk(),
        pd.Series(LARGE[:, 0], TIME),
        pd.DataFrame(LARGE, TIME),
        pd.DataFrame(LARGE, TIME, ["a", "b"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_large_array_is_stored_once(outputs, value):
    back = result(collected({"q": value, "shape": (1, "a")}, outputs), outputs)["q"]
    assert type(back) is (np.ndarray if isinstance(value, dask.array.Array) else type(value))
    np.testing.assert_array_equal(back, value)
    assert not hasattr(value, "equals") or back.equals(value)
    assert (outputs / ".gpufarm/result.pickle").stat().st_size < LARGE.nbytes / 6


def test_plain_arrays_add_no_other_file(outputs):
    outcome = collected({"loss": 1, "pred": LARGE}, outputs)
    assert list(where(outputs)["files"]) == ["returned/pred.npy"]
    with pytest.raises(GpuFarmError, match="was deleted by prune"):
        result(outcome, outputs, pruned=True)


def test_a_part_that_cannot_be_pickled_costs_no_other(outputs):
    outcome = collected({"loss": 1, "kept": {3}, "in": [threading.Lock(), 2]}, outputs)
    assert outcome.metrics == {"loss": 1}
    assert "'in.0' was not kept: a lock cannot be pickled" in outcome.warnings[0]
    with pytest.warns(GpuFarmWarning, match="'in.0' of this result was not kept"):
        back = result(outcome, outputs)
    assert (back["loss"], back["kept"], back["in"][1]) == (1, {3}, 2)
    assert "not kept" in repr(back["in"][0])


def test_a_result_that_cannot_be_pickled_is_explained(outputs):
    outcome = collected((each for each in "ab"), outputs)
    assert not where(outputs)["files"]
    with pytest.raises(GpuFarmError, match="a generator cannot be pickled"):
        result(outcome, outputs)


def test_secrets_are_in_no_file(outputs):
    secret = "hunter2-hunter2"
    q = xr.DataArray([secret], {"x": [secret]}, attrs={"url": f"?k={secret}"})
    outcome = collected(
        {"set": {f"a {secret}"}, "q": q, "b": secret.encode()}, outputs, Mask([secret])
    )
    for path in where(outputs)["files"].values():
        with open(path, "rb") as file:
            assert secret.encode() not in file.read().replace(b"\0", b"")
    assert result(outcome, outputs)["set"] == {"a " + "*" * len(secret)}
    assert "secret" in outcome.warnings[0]


def test_a_trial_that_is_not_done_has_none(outputs):
    outcome = collected(1, outputs)
    with pytest.raises(GpuFarmError, match="failed, so it has no result: KeyError"):
        result(outcome, outputs, state="failed", error="KeyError")
    with pytest.raises(GpuFarmError, match="is queued"):
        result(outcome, outputs, state="queued")
