import collections
import dataclasses
import decimal

import numpy as np
import pandas as pd
import pytest

from jupyter_gpufarm.remote.job import Outcome
from jupyter_gpufarm.remote.results import returned

from ..bench import TORCH

Scores = collections.namedtuple("Scores", "loss accuracy")


@dataclasses.dataclass
class Result:
    test: Scores


class StandInTensorFlowTensor:
    """Like the real one, it has `numpy` and no `item`."""

    def __init__(self, data):
        self._data = np.asarray(data, "float32")
        self.shape = self._data.shape

    def numpy(self):
        return self._data[()]

    def __array__(self, dtype=None, copy=None):
        return self._data


@pytest.fixture
def tmp_path(tmp_path):
    """The outputs of an attempt, whose folder around them holds drafts."""
    (tmp_path / "outputs").mkdir()
    return tmp_path / "outputs"


def collect(value, outputs):
    outcome = Outcome()
    returned.collect(value, outputs, outcome)
    assert outcome.error is None
    return outcome


def stored(outcome, outputs):
    return {
        name: np.load(outputs / path, allow_pickle=False).tolist()
        for name, path in outcome.arrays.items()
    }


@pytest.mark.parametrize(
    ("value", "metrics"),
    [
        (None, {}),
        (0.5, {"value": 0.5}),
        (np.float32(0.5), {"value": 0.5}),
        (np.longdouble(0.5), {"value": 0.5}),
        (decimal.Decimal("0.5"), {"value": 0.5}),
        (StandInTensorFlowTensor(0.5), {"value": 0.5}),
        (np.ma.masked, {"value": {"$float": "nan"}}),
        ({"a": {"b": np.array(1), 2: -np.inf}}, {"a.b": 1, "a.2": {"$float": "-inf"}}),
        ({"ok": np.True_, "best": np.str_("adam"), "none": None}, {"ok": True, "best": "adam"}),
        (Result(Scores(1.0, 2)), {"test.loss": 1.0, "test.accuracy": 2}),
        (pd.Series({"r2": 0.5, "mae": 1.0}), {"r2": 0.5, "mae": 1.0}),
    ],
)
def test_scalars_become_metrics(tmp_path, value, metrics):
    outcome = collect(value, tmp_path)
    assert repr(outcome.metrics) == repr(metrics)
    assert not outcome.arrays
    assert not outcome.warnings


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.eye(2), [[1, 0], [0, 1]]),
        (np.array([7]), [7]),
        ([1, np.float32(2)], [1, 2]),
        ([[1, 2], np.array([3, 4])], [[1, 2], [3, 4]]),
        (["cat", "dog"], ["cat", "dog"]),
        (pd.Series([4, 5]), [4, 5]),
        (StandInTensorFlowTensor([1, 2]), [1, 2]),
    ],
)
def test_arrays_are_saved(tmp_path, value, expected):
    outcome = collect({"pred": value}, tmp_path)
    assert outcome.arrays == {"pred": "returned/pred.npy"}
    assert stored(outcome, tmp_path) == {"pred": expected}


def test_names_of_any_kind_get_files_of_their_own_inside_the_folder(tmp_path):
    names = ["a/b", "a_b", "A_B", "../../up", "", "..", "é" * 300, "value.npy"]
    value = {name or "?": [index] for index, name in enumerate(names)}
    outcome = collect(value, tmp_path)
    assert stored(outcome, tmp_path) == value
    assert len(list((tmp_path / "returned").glob("[!.]*.npy"))) == len(names)


def looped():
    value = {}
    value["again"] = value
    return value


@pytest.mark.parametrize(
    "odd",
    [
        np.array([{}, {}]),
        [[1], [2, 3]],
        [1, "two"],
        np.datetime64("2020-01-01", "ns"),
    ],
    ids=lambda odd: type(odd).__name__,
)
def test_anything_else_is_only_in_the_result(tmp_path, odd):
    outcome = collect({"odd": odd, "loss": 1}, tmp_path)
    assert outcome.metrics == {"loss": 1}
    assert not outcome.arrays
    assert not outcome.warnings
    assert outcome.result == {"in_outputs": True}


@pytest.mark.parametrize("odd", ["x" * 20_000, looped()], ids=["long", "deep"])
def test_what_is_too_much_for_a_table_is_named(tmp_path, odd):
    outcome = collect({"odd": odd, "loss": 1}, tmp_path)
    assert outcome.metrics == {"loss": 1}
    (warning,) = outcome.warnings
    assert "'odd" in warning
    assert "result()" in warning


def test_nothing_is_overwritten_and_a_tuple_gets_advice(tmp_path):
    clash = collect({"a.b": 1, "a": {"b": 2}}, tmp_path)
    assert clash.metrics == {"a.b": 1}
    assert "same name" in clash.warnings[0]
    assert "name them" in collect((0.1, 0.9), tmp_path).warnings[0]


def test_tensors_come_home_from_a_trial(bench):
    source = """
        import torch
        x = torch.tensor([1.0, 2.0], requires_grad=True)
        return {"loss": x.sum(), "pred": x * 2, "half": x.bfloat16(), "curve": list(x),
                "model": torch.nn.Linear(1, 1)}
    """
    attempt = bench.run(source, TORCH)
    assert attempt.metrics == {"loss": 3.0}
    arrays = stored(attempt.outcome, attempt.folder.outputs)
    assert arrays == {"pred": [2, 4], "half": [1, 2], "curve": [1, 2]}
    assert not attempt.outcome.warnings


def test_a_lazy_number_is_computed(bench):
    source = """
        import dask, dask.dataframe, jupyter_gpufarm as gf, pandas, xarray
        error = xarray.DataArray([1.0, 3.0]).chunk(1)
        table = dask.dataframe.from_pandas(pandas.DataFrame({"a": [1, 2]}))
        gf.report(loss=error.max())
        return {"x": error.mean(), "d": error.data.sum(), "f": table.a.sum(), "l": dask.delayed(7)}
    """
    attempt = bench.run(source)
    assert attempt.metrics == {"x": 2, "d": 4, "f": 3, "l": 7}
    assert attempt.reports[0][2] == {"loss": 3}
