import json

import pytest

from jupyter_gpufarm.farm.sweeps.open_sweeps import OpenSweep
from jupyter_gpufarm.farm.views import charts
from jupyter_gpufarm.store.sweep_folder import SweepFolder
from tests import specs


@pytest.fixture
def entry(tmp_path):
    return OpenSweep(
        specs.sweep(grid={"x": [0, 1, 2]}, seeds=3, maximize="score"), SweepFolder(tmp_path)
    )


def start(entry, trial, at=0, devices=("a",), **more):
    place = {"cluster": "c", "worker": "w", "devices": devices, **more}
    entry.sweep.apply({"type": "start", "t": at, "trial": trial.id, "attempt": 1, **place})


def end(entry, trial, **metrics):
    ending = {"outcome": "done", "state": "done", "seconds": 1, "metrics": metrics}
    entry.sweep.apply({"type": "end", "t": 0, "trial": trial.id, "attempt": 1, **ending})


def write(entry, trial, stream, *rows):
    folder = entry.folder.trial(trial.id)
    text = "".join(json.dumps(row) + "\n" for row in rows)
    folder.write(folder.stream(1, stream), 0, text.encode())


def test_any_metric_is_ranked_and_tested_either_way_up(entry):
    for trial in entry.sweep.trials.values():
        start(entry, trial)
        time = [[1, 2, 3], [9, 10, 11.1], [2, 1, 3.1]][trial.config][trial.seed]
        end(entry, trial, score=trial.config + trial.seed, time=time)

    def ranked(*asked):
        return [(rank.config, rank.tied) for rank in charts.ranking(entry, *asked).ranks]

    assert ranked("score", True) == [(2, True), (1, False), (0, False)]
    assert ranked("score", False) == [(0, True), (1, False), (2, False)]
    assert ranked("time", False) == [(0, True), (2, True), (1, False)]


def test_a_new_report_is_not_hidden_by_what_was_read_before(entry):
    trial = entry.sweep.by_config()[0][0]
    start(entry, trial)
    assert charts.matrix(entry).reported == []
    for rows in ([[0, 0, {"loss": 2}]], [[0, 0, {"loss": 2}], [1, 0, {"loss": 1}]]):
        write(entry, trial, "reports", *rows)
        assert charts.matrix(entry).reported == ["loss"]
        assert charts.curves(entry, "loss", [], False).curves[0].band.mean == [2, 1][: len(rows)]


def test_an_attempt_on_several_workers_shows_the_devices_of_all(entry):
    trial = entry.sweep.by_config()[0][0]
    start(entry, trial, devices=["a", "b"], others={"further": 1})
    # The readings of a further worker can come late, and in one piece.
    readings = [[t, device, 100 * t, 0, 0, 0] for device in "ab" for t in (0, 1)]
    write(entry, trial, "gpu", *readings)
    timeline, detail = charts.timeline(entry), charts.trial_detail(entry, trial)
    assert timeline.devices == timeline.spans[0].devices == ["a", "b"]
    assert timeline.spans[0].utilization == [0, 0, 100, 100]
    assert {d.device: d.utilization for d in detail.devices} == {
        device: [(0, 0), (1, 100)] for device in "ab"
    }


def test_the_timeline_names_its_devices_that_are_set_aside(entry):
    start(entry, next(iter(entry.sweep.trials.values())), devices=["a", "b"])
    assert charts.timeline(entry, {"b", "elsewhere"}).set_aside == ["b"]


def test_lanes_keep_their_order_as_old_attempts_drop_out(entry, monkeypatch):
    monkeypatch.setattr(charts, "_SPANS", 2)
    for at, (trial, device) in enumerate(zip(entry.sweep.trials.values(), "aba", strict=False)):
        start(entry, trial, at, [device])
    assert (charts.timeline(entry).devices, charts.timeline(entry).left_out) == (
        ["a", "b"],
        1,
    )
