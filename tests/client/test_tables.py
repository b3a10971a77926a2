import gc
import math
import tracemalloc

import pandas as pd

from jupyter_gpufarm.client import tables
from jupyter_gpufarm.spec import sheets
from tests.client.answers import rank, reports, trial

FIXED = ["trial", "state", "attempts", "error", "duration"]


def test_no_column_overwrites_another():
    view = trial({"state": "NY", "x": 1, "param_x": 2}, 7, {"x": 3, "error": 0.25, "seed": 9})
    assert tables.trials([view]).iloc[0].to_dict() == {
        "param_state": "NY",
        "param_param_x": 1,
        "param_x": 2,
        "seed": 7,
        "metric_x": 3,
        "metric_error": 0.25,
        "metric_seed": 9,
        "trial": view["id"],
        "state": "done",
        "attempts": 1,
        "error": None,
        "duration": 1.5,
    }


def test_parameters_keep_their_types_beside_none():
    given = [None, 64, (1, 2), [3], "01"]
    column = tables.trials([trial({"x": value}) for value in given])["x"]
    assert [(type(value), value) for value in column] == [(type(v), v) for v in given]


def test_metrics_are_numbers_even_where_missing_or_not_finite():
    views = [trial({"i": i}, metrics={"loss": x}) for i, x in enumerate([1, math.inf, math.nan])]
    table = tables.trials([*views, trial({"i": 3}, state="queued", duration=None)])
    assert table["loss"].fillna(-1).tolist() == [1, math.inf, -1, -1]
    assert table["duration"].dtype == table["loss"].dtype == float


def test_a_summary_without_results_has_nan():
    table = tables.summary(*sheets.summary_columns([rank({"n": 5, "mean": "a"})]))
    assert list(table) == ["param_n", "param_mean", "mean", "std", "ci_low", "ci_high", "n"]
    assert math.isnan(table["mean"][0])
    assert table["n"][0] == 0


def test_history_has_a_row_for_each_report():
    one, two = trial({"step": 0.1}), trial({"step": None})
    table = tables.history(
        [reports(one, (0, {"a": 1}), (5, {"b": 2})), reports(two, (0, {"a": 3}))]
    )
    assert list(table) == ["trial", "param_step", "seed", "step", "a", "b"]
    assert table["param_step"].tolist() == [0.1, 0.1, None]
    assert table[["step", "a", "b"]].fillna(0).values.tolist() == [[0, 1, 0], [5, 0, 2], [0, 3, 0]]


def test_gaps_in_a_history_keep_the_types_that_pandas_would_give():
    found = [{"n": 1, "ok": True}, {"text": "a", "x": math.inf}, {"n": 2, "x": 0.5}]
    table = tables.history([reports(trial({}), *enumerate(found))] * 2)
    expected = {name: [each.get(name) for each in found] * 2 for name in ("n", "ok", "text", "x")}
    pd.testing.assert_frame_equal(table.iloc[:, 3:], pd.DataFrame(expected))


def test_a_history_of_many_names_takes_memory_by_its_points():
    rows = [(step, {"loss": 1.0, f"m{step % 2000}": step}) for step in range(10_000)]
    series = [reports(trial({}), *rows, (0, {"note": "end"}))]
    tracemalloc.start()
    try:
        table = tables.history(series)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < table.size  # under a byte for each cell
    assert table["loss"].dtype == float
    assert table["m7"].dropna().to_dict() == {step: step for step in range(7, 10_000, 2000)}
    assert table.groupby("trial")["m7"].max().tolist() == [8007]
    assert table["note"].dropna().tolist() == ["end"]


def test_history_leaves_the_collector_on_while_it_reads():
    def series():
        assert gc.isenabled()
        yield from ()

    assert tables.history(series()).empty


def test_empty_tables_have_their_columns():
    assert list(tables.trials([])) == ["seed", *FIXED]
    assert list(tables.history([])) == ["trial", "seed", "step"]
    assert list(tables.summary(*sheets.summary_columns([])))[-1] == "n"
    assert tables.telemetry([]).shape == (0, 9)
