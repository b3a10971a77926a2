"""Follow the README, the tutorial and the guides, and check what they promise.

`Reader.follow` compares each output that a page shows. The tests here check what its prose says.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.remote import current
from tests.docs.pages import GUIDES, README, TUTORIAL
from tests.docs.reader import reader_in
from tests.e2e.rig import Rig
from tests.standins.image import OFFLINE
from tests.standins.s3 import s3_server


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """One server with two CPU slots for all pages, and a scratch bucket as on a Pangeo hub."""
    env = {**OFFLINE, "SCRATCH_BUCKET": "s3://scratch/ada"}
    with s3_server(), Rig(tmp_path_factory.mktemp("farm"), env=env):
        yield


@pytest.fixture
def follow(hub, tmp_path):
    with reader_in(tmp_path) as reader:
        yield reader.follow


def test_every_guide_is_followed():
    deploy = Path(__file__).parents[1] / "deploy/test_frameworks_guide.py"
    tests = Path(__file__).read_text() + deploy.read_text()
    names = [page.name for page in GUIDES.glob("*.md")]
    assert [name for name in names if f'follow(GUIDES / "{name}")' not in tests] == []


def test_the_readme(follow):
    Path("train.py").write_text("lr = 0.1\nprint('loss:', lr)\n")  # the reader's own script
    earlier = {sweep.name for sweep in gf.sweeps()}
    notebook = follow(README)
    assert notebook["sweep"].best() == {"lr": 0.01, "width": 256}
    launched = [sweep for sweep in gf.sweeps() if sweep.name not in earlier]
    assert {trial.state for sweep in launched for trial in sweep.wait().trials()} == {"done"}


def test_the_tutorial(follow):
    notebook = follow(TUTORIAL)
    sweep, results = notebook["sweep"], notebook["results"]
    assert list(notebook["table"]["n"]) == [3] * 4
    assert "may be just as good. More seeds would tell." in notebook["table"].attrs["verdict"]
    assert list(sweep.to_pandas()["attempts"]) == [1] * 16
    assert (results.final_accuracy > 0.8).all()

    again = gf.launch(
        notebook["train"], notebook["grid"], seeds=3, maximize="accuracy", name=sweep.name
    )
    assert (again.path, again.state) == (sweep.path, "finished")


def test_leaving_it_overnight(follow, tmp_path, monkeypatch):
    import torch

    notebook = follow(GUIDES / "overnight.md")
    monkeypatch.setattr(current, "_trial", None)
    monkeypatch.setenv("GPUFARM_CHECKPOINT_DIR", str(tmp_path))
    reports = []
    monkeypatch.setattr(gf, "report", lambda loss, step: reports.append(loss))
    torch.manual_seed(0)
    notebook["train"](0.1, epochs=7)
    notebook["train"](0.1)  # goes on from the checkpoint, as a second attempt does
    undisturbed = notebook["sweep"].history().query("lr == 0.1 and seed == 0")
    assert reports == pytest.approx(list(undisturbed["loss"]), rel=1e-4)


def test_using_the_best_model(follow):
    notebook = follow(GUIDES / "best-model.md")
    trials = notebook["sweep"].trials()
    assert trials[0].metrics["mse"] == min(trial.metrics["mse"] for trial in trials)
    predicted = notebook["model"](notebook["depth"][1::2])[:, 0].numpy(force=True)
    assert predicted == pytest.approx(notebook["members"].sel(seed=trials[0].seed).values, abs=1e-5)
    assert (notebook["spread"] > 0).all()
    assert len(notebook["models"]) == 3
    assert float(notebook["at_500_m"]) == pytest.approx(np.exp(-1.5), abs=0.05)
    with pytest.raises(gf.GpuFarmError, match="prune"):
        trials[-1].result()


def test_getting_data_to_the_workers(follow):
    notebook = follow(GUIDES / "data.md")
    shutil.rmtree("sst.zarr")  # these workers share our disk, so leave them only what was shipped
    expected = [notebook["forecast"](window)["mae"] for window in (7, 60, 3)]
    assert list(gf.get("bucket").to_pandas()["mae"]) == expected[:2]
    for sweep in [gf.get(name).extend({"window": [3]}) for name in ("opened", "included")]:
        assert list(sweep.wait().to_pandas()["mae"]) == expected


def test_cross_validation(follow):
    notebook = follow(GUIDES / "cross-validation.md")
    table = notebook["sweep"].summary().set_index("degree").sort_index()
    assert list(table["tied"]) == [False, True, True]
    assert list(table["n"]) == [5, 5, 5]
    by_hand = notebook["train"](**notebook["sweep"].best(), year=2017)["pred"]
    assert notebook["pred"].sel(time="2017").values == pytest.approx(by_hand.values)


def test_when_trials_fail(follow):
    table = follow(GUIDES / "failures.md")["sweep"].to_pandas()
    assert set(table["state"]) == {"done"}
    assert list(table["attempts"]) == [2 if size == 64 else 1 for size in table["batch_size"]]


def test_spending_less(follow):
    notebook = follow(GUIDES / "spending-less.md")
    winner, *others = notebook["race"].summary().itertuples()
    assert (winner.lr, winner.n) == (0.01, 10)
    assert all(other.n < 10 and "lost the race" in other.stopped for other in others)
    assert notebook["race"].usage()["saved_hours"] > 0
    assert notebook["early"].trials(state="stopped")
    assert len(notebook["search"].trials(state="done")) == 15
    assert 0.002 < notebook["search"].best()["lr"] < 0.05


def test_coming_from_other_tools(follow):
    notebook = follow(GUIDES / "coming-from.md")
    assert list(gf.get("from-wandb").to_pandas()["loss"]) == pytest.approx([0.04, 0.01])
    trials = notebook["study"].trials(state="done")
    assert len(trials) == 12
    assert [each.metrics for each in trials] == [
        notebook["train"](**each.params) for each in trials
    ]
    assert notebook["results"] == [notebook["train"](**row) for row in notebook["rows"]]
