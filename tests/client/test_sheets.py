import csv
import io
import json
import math
from operator import or_

import pytest

from jupyter_gpufarm.client import tables
from jupyter_gpufarm.spec import sheets
from tests.client.answers import rank, trial


def read(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-2", "@SUM(A1)", "\t1", "\r1", " =1", "\uff1d1"])
def test_text_that_starts_like_a_formula_stays_text(text):
    assert read(sheets.to_csv({text: [text]})) == [[f"'{text}"], [f"'{text}"]]


def test_other_values_are_written_as_they_are():
    row = [-2, -1e-5, None, True, 'a,"b"\r\nc', "a\r=1", [1, "x"], "a=b"]
    expected = ["-2", "-1e-05", "", "True", 'a,"b"\r\nc', "a\r=1", "[1,x]", "a=b"]
    assert read(sheets.to_csv({str(at): [cell] for at, cell in enumerate(row)}))[1:] == [expected]


def test_json_is_strict():
    view = trial({"clip": math.inf, "sizes": (1, math.nan)}, metrics={"loss": math.nan})
    (row,) = json.loads(
        sheets.to_json(or_(*sheets.trial_columns([view]))), parse_constant=pytest.fail
    )
    assert (row["clip"], row["sizes"], row["loss"]) == ("inf", [1, None], None)


def test_the_columns_are_those_of_pandas():
    views, ranks = [trial({"state": 1, "x": 2}, metrics={"x": 3})], [rank({"n": 1}, 0.5, 1)]
    assert list(or_(*sheets.trial_columns(views))) == list(tables.trials(views))
    summary = or_(*sheets.summary_columns(ranks))
    assert list(summary) == list(tables.summary(*sheets.summary_columns(ranks)))
    assert list(summary.values()) == [[1], [0.5], [None], [None], [None], [1]]
