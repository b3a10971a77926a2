import itertools
import math

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_gpufarm.client import stored_arrays
from jupyter_gpufarm.client.dataset.assembly import assemble
from jupyter_gpufarm.errors import GpuFarmError, GpuFarmWarning
from tests.client.answers import reports, trial, trials


@pytest.fixture
def dataset(tmp_path):
    """Builds one, and holds it to the promise that both formats give it back unchanged."""
    paths = (tmp_path / str(number) for number in itertools.count())

    def build(views, series=(), arrays=None):
        made = assemble(views, list(series), arrays or {}, {"sweep": "s"})
        made.to_netcdf(netcdf := next(paths), engine="h5netcdf")
        made.to_zarr(zarr := next(paths), consolidated=False)
        xr.testing.assert_identical(xr.load_dataset(netcdf, engine="h5netcdf"), made)
        xr.testing.assert_identical(xr.open_zarr(zarr, consolidated=False, chunks=None), made)
        return made

    return build


def test_each_parameter_of_a_grid_is_a_dimension(dataset):
    ds = dataset(trials({"lr": [0.1, 0.01], "act": ["tanh", "é"], "amp": [True, False], "n": 3}, 2))
    assert dict(ds.score.sizes) == {"lr": 2, "act": 2, "amp": 2, "n": 1, "seed": 2}
    assert ds.score.sel(lr=0.01, act="tanh", amp=False, n=3, seed=1) == 11
    assert ds.score.dtype == ds.n.dtype == int
    assert "step" not in ds.dims


def test_a_sweep_without_parameters_or_results(dataset):
    ds = dataset([trial({}, seed, state="queued", duration=None) for seed in (42, 7)])
    assert dict(ds.sizes) == {"seed": 2}
    assert ds.state.sel(seed=7) == "queued"
    assert ds.duration.isnull().all()


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([None, 64], ["null", "64"]),
        ([None, "one cycle"], ["null", "one cycle"]),
        ([1, "1", True], ["1", '"1"', "true"]),
        ([(1, 2), [1, 2], {"a": 1}], ["(1,2)", "[1,2]", "{a:1}"]),
        ([2**70, 1], [str(2**70), "1"]),
        ([1, 0.5, math.inf], [1.0, 0.5, math.inf]),
    ],
)
def test_every_value_has_its_own_label(dataset, values, labels):
    ds = dataset(trials({"x": values}))
    assert ds.x.values.tolist() == labels
    assert ds.score.sel(x=labels[1]).item() == 1


def test_paired_parameters_share_a_dimension(dataset):
    ds = dataset(trials({("width", "depth"): [(64, 2), (128, 4)], "lr": [1, 2, 3]}))
    assert dict(ds.score.sizes) == {"config": 2, "lr": 3, "seed": 1}
    assert ds.score.swap_dims(config="width").sel(width=128, lr=1).item() == 3
    assert ds.depth.values.tolist() == [2, 4]


def test_a_grid_with_few_holes_stays_a_grid(dataset):
    ds = dataset(trials({"a": [1, 2], "b": [1, 2]})[:3])
    assert ds.score.fillna(-1).values.tolist() == [[[0], [1]], [[2], [-1]]]
    assert ds.state.sel(a=2, b=2).item() == ""


def test_a_random_design_is_one_dimension(dataset):
    rows = [dict(zip("abcdef", row, strict=True)) for row in np.random.rand(500, 6).tolist()]
    assert dict(dataset(trials([*rows, {"a": 1}])).sizes) == {"config": 501, "seed": 1}


def test_many_constants_do_not_use_up_the_dimensions(dataset):
    ds = dataset(trials({"lr": [1, 2], "data": "a b", **{f"c{n}": n for n in range(70)}}))
    assert (ds.score.dims, ds.c69.item(), ds["data"].item()) == (("lr", "seed"), 69, "a b")


@settings(deadline=None, max_examples=60)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 5), min_size=1, max_size=60, unique=True))
def test_any_configurations_are_found_again_and_take_little_room(rows):
    ds = assemble(trials([dict(zip("abcde", row, strict=True)) for row in rows]), [], {}, {})
    assert ds.score.size <= 4 * len(rows)
    table = ds.to_dataframe().reset_index().dropna().sort_values("score")
    assert list(map(tuple, table[list("abcde")].values)) == rows


def test_a_metric_keeps_its_curve_its_array_and_its_final_value(dataset):
    one, two = trial({"x": 1}, metrics={"loss": 9, "tag": "ok"}), trial({"x": 2}, state="failed")
    series = [
        reports(one, (10, {"loss": 5}), (0, {"loss": 1}), (10, {"loss": 2, "phase": "end"})),
        reports(two, (5, {"loss": math.inf})),
    ]
    ds = dataset([one, two], series, {"loss": {one["id"]: np.arange(2)}}).sel(seed=0)
    assert ds.step.values.tolist() == [0, 5, 10]
    assert ds.loss.fillna(-1).values.tolist() == [[1, -1, 2], [-1, math.inf, -1]]
    assert ds.final_loss.fillna(-1).values.tolist() == [9, -1]
    assert ds.returned_loss.sel(x=1).values.tolist() == [0, 1]
    assert (ds.tag.values.tolist(), ds.phase.sel(x=1, step=10)) == (["ok", ""], "end")


def test_no_name_is_lost_or_unfit(dataset):
    metrics = ["val/loss", "val_loss", "x", "step", "config", "top 1", "..", "__a", "", "é" * 300]
    scores = {name: index for index, name in enumerate(metrics)}
    views = [trial({"x": n, "state": n, "a/b c": n}, metrics=scores) for n in (1, 2)]
    ds = dataset(views)
    assert {"param_x", "param_state", "a_b_c", "config_2"} < set(ds.coords)
    assert {"val_loss", "val_loss_2", "metric_x", "metric_step"} < set(ds)
    found = {ds[name].attrs.get("long_name", name): ds[name].max() for name in ds}
    assert found == {**scores, "duration": 1.5}


def test_ragged_and_missing_arrays_are_padded(dataset):
    arrays = {"pred": {"t0": np.ones((2, 2), "int8"), "t1": np.full(3, 0.5, "float16")}}
    ds = dataset(trials({"x": [1, 2, 3]}), arrays=arrays).sel(seed=0)
    assert dict(ds.pred.sizes) == {"x": 3, "pred_dim_0": 3, "pred_dim_1": 2}
    assert ds.pred.count(["pred_dim_0", "pred_dim_1"]).values.tolist() == [4, 3, 0]
    assert ds.pred_shape.values.tolist() == [[2, 2], [3, 1], [0, 0]]


@pytest.mark.parametrize("seeds", [1, 2])
def test_arrays_of_every_type(dataset, seeds):
    arrays = {
        "flags": np.array([True, False]),
        "counts": np.array([2**40, 1], ">u8"),
        "words": np.array(["a", "é"]),
        "raw": np.array([b"a"]),
        "days": np.array(["2020-01-01"], "datetime64[D]"),
        "spans": np.array([90], "timedelta64[s]"),
        "wave": np.array([1 + 2j]),
        "nothing": np.zeros(0),
    }
    ds = dataset(trials({}, seeds), arrays={k: {"t0": a} for k, a in arrays.items()}).sel(seed=0)
    for name in ("flags", "counts", "words", "days", "spans", "nothing"):
        np.testing.assert_array_equal(ds[name], arrays[name])
    assert (ds.raw.item(), ds.wave.sel(wave_dim_1="imag").item()) == ("a", 2)


def test_what_cannot_fit_in_memory_is_refused():
    huge = np.broadcast_to(np.float64(0), (10**7, 10**7))
    with pytest.raises(GpuFarmError, match=r"'pred' would take .* GB"):
        assemble(trials({}), [], {"pred": {"t0": huge}}, {})


def test_an_array_that_needs_pickle_or_is_gone_is_named_and_left_out(tmp_path):
    np.save(tmp_path / "good.npy", np.arange(2))
    np.save(tmp_path / "pickled.npy", np.array([{}]), allow_pickle=True)
    view = trial({}, arrays={name: f"{name}.npy" for name in ("pickled", "good", "gone")})
    with pytest.warns(GpuFarmWarning, match="2 of the .* 'pickled' of trial .*allow_pickle"):
        arrays = stored_arrays.load([view], lambda _: {"url": str(tmp_path), "options": {}})
    assert list(arrays) == ["good"]
