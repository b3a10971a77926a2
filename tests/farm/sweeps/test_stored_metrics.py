"""The values of other metrics at a trial's best epoch."""

import json

from jupyter_gpufarm.farm.sweeps.stored_metrics import Asked, find


def at_best(folder, reports=(), log="", **asked):
    (attempt := folder / "attempt-1").mkdir()
    (attempt / "log.txt").write_text(log)
    rows = (json.dumps([step, 0, metrics]) + "\n" for step, metrics in reports)
    (attempt / "reports.jsonl").write_text("".join(rows))
    nothing = {"outputs": None, "metrics": {}, "returned": [], "wanted": {}, "earlier": []}
    found = find(Asked(folder=str(folder), attempt=1, peaks=["min val"], **nothing | asked))
    return found["peaks"]["min val"]["metrics"]


def test_a_metric_that_an_earlier_rank_read_from_the_log_counts_at_the_best_epoch(tmp_path):
    log = "val: 3.0 test: 10.0\nval: 1.0 test: 20.0\nval: 2.0 test: 30.0\n"
    found = at_best(tmp_path, log=log, metrics={"val": 2.0, "test": 30.0}, earlier=["test"])
    assert found == {"val": 1, "test": 20}


def test_curves_of_other_lengths_are_matched_by_step_unless_they_count_something_else(tmp_path):
    reports = [(0, {"val": 9})]  # before any training
    reports += [(e, {"val": val, "test": 10 * e}) for e, val in [(1, 3), (2, 1), (3, 2)]]
    reports += [(batch, {"loss": batch}) for batch in range(30)]
    assert at_best(tmp_path, reports) == {"val": 1, "test": 20}
