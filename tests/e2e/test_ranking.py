"""Ranking anew, after the run, from what the trials have left."""

import pytest
from click.testing import CliRunner

import jupyter_gpufarm as gf
from jupyter_gpufarm.cli.main import main
from jupyter_gpufarm.errors import InvalidSweep
from tests.e2e.trials import overfits

GRID = {"width": [8, 64], "fold": [0, 1, 2]}


def test_a_sweep_is_ranked_anew_with_no_worker_and_stays_so(cpu_farm, capsys):
    sweep = gf.launch(overfits, GRID).wait()
    with pytest.raises(InvalidSweep, match="no best"):
        sweep.best()
    assert sweep.rank(minimize="val_loss").best() == {"width": 8, "fold": 0}
    assert sweep.rank(average_over="fold").best() == {"width": 8}
    assert sweep.rank(rank_by="best").best() == {"width": 64}
    said = capsys.readouterr().err
    assert "flatters" in said
    assert 'extend({"width": [512]})' in said
    assert list(sweep.summary("test_loss")["mean"]) == [10, 30]
    assert list(sweep.to_pandas().best_step) == [2, 2, 2, 1, 1, 1]

    sweep.rank(maximize="f1", metrics=["bias", {"ms": r"took (\d+)ms"}])
    cpu_farm.restart_server()
    table = sweep.summary(["f1", "ms", "bias"])
    assert table[["width", "f1_mean", "ms_mean", "bias_mean", "f1_n"]].values.tolist() == [
        [64, 1, 64, -63, 3],
        [8, 0.333, 8, -7, 3],
    ]
    assert list(table.pareto) == [True, True]
    assert set(sweep.to_pandas().attempts) == {1}
    words = ["results", sweep.name, "--summary", "--metric", "f1,bias"]
    assert CliRunner().invoke(main, words).stdout.startswith("width,f1_mean,f1_std,")

    journal = {path: path.read_bytes() for path in sweep.path.glob("journal/*")}
    for bad, message in [
        ({"average_over": "folds", "minimize": "ms"}, "no axis 'folds'.*Did you mean 'fold'"),
        ({"maximize": "f2"}, "called 'f2', so nothing was changed"),
        ({"metrics": {"x": "nowhere (.)"}}, "matched no line"),
        ({"metrics": {"x": "no group"}}, "needs one group"),
        ({"metrics": {"val_loss": "f1: (.)"}}, "another name"),
        ({"rank_by": "first"}, "rank_by"),
        ({}, "Give rank"),
    ]:
        with pytest.raises(InvalidSweep, match=message):
            sweep.rank(**bad)
    assert journal == {path: path.read_bytes() for path in sweep.path.glob("journal/*")}

    words = ["rank", sweep.name, "--minimize", "val_loss", "--rank-by", "last"]
    assert CliRunner().invoke(main, [*words, "--average-over", "none"]).exit_code == 0
    assert sweep.best() == {"width": 8, "fold": 0}


def test_trials_that_end_later_are_read_too_also_from_storage(cpu_farm, gate, tmp_path):
    options = {"minimize": "val_loss", "rank_by": "best", "average_over": "fold"}
    sweep = gf.launch(overfits, GRID | {"hold": [gate.hold]}, storage=tmp_path / "far", **options)
    cpu_farm.until(sweep, done=2)
    sweep.rank(maximize="f1", metrics="bias")
    gate.open()
    assert list(sweep.wait().summary()["mean"]) == [1, 0.333]
    assert list(sweep.summary("bias")["mean"]) == [-63, -7]
    assert sweep.rank(minimize="val_loss").summary()["mean"][0] == pytest.approx(1 + 1 / 64)


def test_a_returned_value_goes_before_the_best_epoch_and_a_printed_curve_counts(cpu_farm, tmp_path):
    def returns():
        for loss in (3, 1, 2):
            gf.report(loss=loss)
        return {"loss": loss}

    script = tmp_path / "prints.py"
    script.write_text("for loss in (3.0, 1.0, 2.0):\n    print('loss:', loss)\n")
    first, second = (gf.launch(c, minimize="loss", rank_by="best") for c in (returns, script))
    with pytest.warns(UserWarning, match="a returned value replaces the curve"):
        first.wait()
    table = gf.compare(first, second.wait())
    assert table[["sweep", "mean"]].values.tolist() == [[second.name, 1], [first.name, 2]]
    words = ["compare", first.name, second.name, "--format", "markdown"]
    assert f"| {second.name} | **1**" in CliRunner().invoke(main, words).stdout


def test_sweeps_of_the_first_format_are_ranked_anew_and_compared(cpu_farm, stored):
    sweep = stored(1, "finished").rank(minimize="loss", rank_by="best", average_over="lr")
    cpu_farm.restart_server()
    assert sweep.summary()[["mean", "n", "complete"]].values.tolist() == [[2, 3, False]]
    ruled = stored(1, "ruled").rank(maximize="loss")
    assert "to run by the goal of the launch" in ruled.summary().attrs["remarks"][0]
    table = gf.compare(ruled, sweep.rank(average_over=[]), minimize="loss")
    assert set(table.sweep) == {"ruled", "finished"}
    assert len(sweep.trials(state="failed")) == 1
