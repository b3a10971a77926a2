"""Labelled arrays, from what trials return to a Dataset that netCDF and Zarr give back."""

import datetime
import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from jupyter_gpufarm.client import stored_arrays
from jupyter_gpufarm.client.dataset.assembly import assemble
from jupyter_gpufarm.errors import GpuFarmWarning
from tests.client.returning import collected, view_of, where

pytestmark = pytest.mark.filterwarnings("error::jupyter_gpufarm.errors.GpuFarmWarning")


@pytest.fixture
def folds(tmp_path):
    """`folds(a, b)` is the Dataset of a sweep whose folds returned these."""
    paths = (tmp_path / str(number) for number in itertools.count())

    def build(*returned, pruned=()):
        views, places = [], {}
        for fold, value in enumerate(returned):
            outcome = collected(value, outputs := next(paths) / "outputs")
            assert not outcome.warnings
            views.append(view_of(outcome, {"fold": fold}, pruned=fold in pruned))
            places[views[-1]["id"]] = where(outputs)
        made = assemble(views, [], stored_arrays.load(views, places.get), {"sweep": "s"})
        for engine in ("h5netcdf", "netcdf4"):
            made.to_netcdf(netcdf := next(paths), engine=engine)
            xr.testing.assert_identical(xr.load_dataset(netcdf, engine=engine), made)
        made.to_zarr(zarr := next(paths), consolidated=False)
        xr.testing.assert_identical(xr.open_zarr(zarr, consolidated=False, chunks=None), made)
        return made.squeeze("seed", drop=True)

    return build


def days(*numbers, **attrs):
    """Each value is its day of the month."""
    time = pd.to_datetime([f"2000-01-{number:02}" for number in numbers])
    return xr.DataArray(np.array(numbers, float), {"time": time}, attrs=attrs)


def test_folds_with_other_dates_in_another_order_make_one_ensemble(folds):
    ds = folds({"pred": days(3, 1, units="mm")}, {"pred": days(5, 2, 3, units="mm").chunk(1)})
    xr.testing.assert_equal(ds.pred.mean("fold"), days(1, 2, 3, 5))
    assert ds.pred.attrs == {"units": "mm"}
    assert ds.pred.count("fold").values.tolist() == [1, 1, 2, 1]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2000-03-25", periods=3, tz="Europe/Berlin"),
        pd.period_range("2000-01", periods=3, freq="M"),
        pd.Index([datetime.date(2000, 1, day) for day in (1, 2, 3)]),
        pd.to_timedelta([1, 2, 3], unit="h"),
        xr.date_range("2000-02-28", periods=3, calendar="360_day", use_cftime=True),
        pd.Index(["Ähr", "b", "c"]),
        pd.CategoricalIndex(["x", "y", "z"]),
        pd.interval_range(0, 3),
        pd.RangeIndex(3),
        pd.Index([0.5, 1.5, np.nan]),
    ],
    ids=lambda index: str(index.dtype),
)
@pytest.mark.parametrize("kind", [pd.Series, lambda series: xr.DataArray(series)])
def test_labels_of_every_kind_are_lined_up(folds, index, kind):
    whole = pd.Series([1.0, 2.0, 3.0], index.rename("at"))
    ds = folds({"q": kind(whole.iloc[:2])}, {"q": kind(whole.iloc[:0:-1])})
    assert ds.q.fillna(0).values.tolist() == [[1, 2, 0], [0, 2, 3]]
    if getattr(index, "tz", None):
        assert ds["at"].attrs == {"time_zone": "UTC", "original_time_zone": "Europe/Berlin"}
        assert list(ds.indexes["at"].tz_localize("UTC")) == list(index)
    if isinstance(index, xr.CFTimeIndex):
        assert list(ds["at"].values) == list(index)


def test_a_table_has_a_variable_for_each_column_or_else_a_dimension(folds):
    time = pd.date_range("2000-01-01", periods=2)
    table = pd.DataFrame({"sim": pd.array([1, None], "Int64"), "kind": ["a", None]}, time)
    wide = pd.DataFrame([[1, 2], [3, 4]], time, pd.Index(["x", "y"], name="basin"))
    ds = folds({"t": table, "w": wide}, {"t": table[1:], "w": wide[["y"]]})
    assert ds["t.sim"].dims == ("fold", "time")
    assert ds["t.kind"].values.tolist() == [["a", ""], ["", ""]]
    assert ds.w.sel(basin="y").values.tolist() == [[2, 4], [2, 4]]
    assert folds(table).sim.dims == folds(table.sim).sim.dims == ("fold", "time")


def test_a_dataset_keeps_its_variables_coordinates_and_attributes(folds):
    def made(fold, stations):
        coords = {"station": stations, "height": ("station", [len(s) for s in stations])}
        q = xr.DataArray(np.ones(2), coords, "station", attrs={"ok": True, "run": fold})
        return xr.Dataset({"q": q, "nse": fold / 2}, {"fold": fold + 7}, {"title": "Rivers"})

    ds = folds(made(0, ["a", "bb"]), made(1, ["ccc", "a"]))
    assert ds.attrs == {"sweep": "s", "title": "Rivers"}
    assert ds.q.attrs == {"ok": "True"}
    assert ds.height.to_series().to_dict() == {"a": 1, "bb": 2, "ccc": 3}
    assert (ds.nse.values.tolist(), ds.q_fold.values.tolist()) == ([0, 0.5], [7, 8])


def test_the_levels_of_a_multiindex_are_dimensions_unless_it_is_sparse(folds):
    index = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 2)], names=["basin", "lead"])
    series = pd.Series([1, 2, 3], index)
    for kind in (pd.Series, xr.DataArray):
        q = folds({"q": kind(series[:2])}, {"q": kind(series[:0:-1])}).q
        assert q.mean("fold").to_series().dropna().to_dict() == series.to_dict()
    points = pd.Series(
        np.arange(900), pd.MultiIndex.from_arrays([np.arange(900)] * 2, names=[*"xy"])
    )
    q = folds({"q": points[500:]}, {"q": points[:600]}).q.mean("fold")
    assert q.values.tolist() == q.x.values.tolist() == list(range(900))


@pytest.mark.parametrize("name", ["fold", "seed", "step", "q", "a/b"])
def test_a_dimension_whose_name_is_taken_gets_another(folds, name):
    ds = folds({"q": xr.DataArray([1, 2], {name: [5, 6]})})
    own = ds[ds.q.dims[-1]]
    assert (own.values.tolist(), own.long_name) == ([5, 6], name)
    assert ds.fold.values.tolist() == [0]


def test_dimensions_are_matched_by_name_and_shared_where_they_can_be(folds):
    grid = xr.DataArray([[1, 2j]], {"y": [9], "x": [2, 1]})
    ds = folds({"a": grid, "b": grid.real, "c": xr.DataArray([1], dims="x")}, {"b": grid.real.T})
    assert ds.b.values.tolist() == [[[1, 0]]] * 2
    assert (ds.a.dims, ds.c.dims) == (("fold", "y", "x", "a_part"), ("fold", "c_x"))


@pytest.mark.parametrize(
    "odd",
    [days(1, units="m"), np.ones(1), xr.DataArray([1], {"time": [1]}, attrs={"units": "mm"})],
)
def test_what_cannot_be_mixed_gets_a_variable_of_its_own(folds, odd):
    with pytest.warns(GpuFarmWarning, match="can't be mixed .2 with units 'mm' over time"):
        ds = folds({"q": odd}, {"q": days(1, units="mm")}, {"q": days(2, units="mm")})
    assert ds.q.count("time").values.tolist() == [0, 1, 1]
    assert (ds.q.units, int(ds.q_2.count())) == ("mm", 1)


def test_labels_that_repeat_lose_no_value(folds):
    assert folds({"q": days(2, 1, 1)}, {"q": days(2, 1, 1)}).q.values.tolist() == [[2, 1, 1]] * 2
    with pytest.warns(GpuFarmWarning, match="same label twice along 'time'"):
        ds = folds({"q": days(2, 1, 1)}, {"q": days(1, 3)})
    assert ds.q.fillna(0).values.tolist() == [[1, 1, 2, 0], [1, 0, 0, 3]]


def test_dates_that_are_no_index_are_pointed_out(folds):
    with pytest.warns(GpuFarmWarning, match=r'by position .*swap_dims\(\{"n": "time"\}\)'):
        ds = folds(*({"q": each.swap_dims(time="n")} for each in (days(1, 2), days(3))))
    assert ds.time.dims == ("fold", "n")
    assert ds.q_shape.values.tolist() == [[2], [1]]


def test_attributes_that_a_reader_would_act_on_are_renamed(folds):
    attrs = {"scale_factor": 2, "_FillValue": 1, "units": "days since 2000-01-01", "e": ""}
    ds = folds({"q": days(1, 2, **attrs, range=np.arange(2), more={"a": None}, one=[1])})
    assert ds.q.original_scale_factor == 2
    assert ds.q.values.tolist() == [[1, 2]]
    assert folds({"q": days(1, units="days")}).q.units == "days"


def test_a_tuple_an_empty_fold_and_a_row_of_scores(folds):
    ds = folds((days(1), days(2)), (days(), days(3)))
    assert ds["1"].mean("fold").dropna("time").values.tolist() == [2, 3]
    ds = folds({"nse": pd.Series({"a": 0.5, "b": 1}).rename_axis("basin"), "m": days(1, 3).mean()})
    assert (ds["nse.a"].item(), ds.nse.sel(basin="b").item(), ds.m.dims) == (0.5, 1, ("fold",))


def test_pruned_arrays_are_named_as_such(folds):
    with pytest.warns(
        GpuFarmWarning, match="1 of 2 trials are left out: they were deleted by prune"
    ):
        assert int(folds({"q": days(1)}, {"q": days(2)}, pruned=[0]).q.count()) == 1
