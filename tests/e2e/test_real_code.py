"""Code as the users of each library write it, on a gateway whose workers can't see the home.

No program in real_code/ has a line of ours. Each is ranked by the name of its metric alone, must
give the numbers of a run by hand for each value and seed, and must draw no warning.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import fsspec
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

import jupyter_gpufarm as gf
from tests.cli.calling import gpufarm
from tests.standins import mounts
from tests.standins.s3 import s3_endpoint

pytestmark = [
    pytest.mark.timeout(600),
    pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning"),
]

RATES, SEEDS = [0.01, 0.1], [3, 4]
RUNS = list(itertools.product(RATES, SEEDS))
# For libraries that take seconds to import in each trial. None has this seed as its default.
SHORT_RUNS = list(itertools.product(RATES, SEEDS[:1]))
# This warning is true: the GPUs are stand-ins, and the trials run on the CPU.
ON_THE_CPU = "A trial finished without using its GPU"
# Runs a script once for each list of arguments, in one interpreter to import its libraries once.
BY_HAND = """
import json, runpy, sys
for sys.argv in json.loads(sys.argv[1]):
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def rig(gpu_farm):
    if reason := mounts.why_unavailable():
        pytest.skip(f"needs a mount namespace: {reason}")
    return gpu_farm[1]


@pytest.fixture
def project(rig, tmp_path, monkeypatch):
    """`project(name)` makes a copy of that folder of real_code/ the working folder."""

    def enter(name):
        monkeypatch.chdir(
            shutil.copytree(Path(__file__).with_name("real_code") / name, tmp_path / name)
        )

    return enter


@pytest.fixture
def bucket(rig):
    """The URL of a new bucket, and the storage options that lead to it."""
    with s3_endpoint() as url:
        options = {"endpoint_url": url, "key": "stand-in-key", "secret": uuid.uuid4().hex}
        fsspec.filesystem("s3", **options).mkdir("basins")
        yield "s3://basins", options


def launch(script, parameter, metric, arguments, runs=RUNS):
    axis = f"{parameter}={','.join(map(str, RATES))}"
    seeds = str(sorted({seed for _, seed in runs}))
    words = [script, axis, "--seeds", seeds, "--minimize", metric, "--detach", "--", *arguments]
    return gf.get(gpufarm("run", *words).stdout.strip())


def by_hand(*commands, then="", **env):
    """What the commands print. `then` is Python to run after them."""
    words = json.dumps([list(map(str, command)) for command in commands])
    command = [sys.executable, "-c", BY_HAND + then, words]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check(rig, sweep, parameter, metric, expected, runs=RUNS):
    """`expected` has the metric of a run by hand for each of `runs`. Less is better."""
    table = sweep.wait(400).to_pandas().set_index([parameter, "seed"])
    assert set(table["state"]) == {"done"}, table["error"].dropna().unique()
    assert len(set(expected)) == len(runs), "each value and each seed must matter"
    assert list(table.loc[runs, metric]) == pytest.approx(expected, rel=1e-6)
    assert sweep.best()[parameter] == RATES[np.reshape(expected, (2, -1)).mean(1).argmin()]
    notes = rig.get(f"sweeps/{sweep.name}/status")["notes"]
    warnings = [note["text"] for note in notes if note["level"] == "warning"]
    assert [text for text in warnings if not text.startswith(ON_THE_CPU)] == []


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("place", ["local", "s3"])
def test_an_lstm_on_a_lazily_opened_zarr_store(rig, place, request, tmp_path, monkeypatch):
    import torch

    monkeypatch.chdir(tmp_path)
    folder, options = request.getfixturevalue("bucket") if place == "s3" else (".", None)
    rain = np.random.default_rng(0).random((4, 24), dtype="float32")
    dims = ("basin", "time")
    made = xr.Dataset({"rain": (dims, rain), "flow": (dims, rain.cumsum(1) / 12)})
    made.chunk(basin=2).to_zarr(f"{folder}/basins.zarr", storage_options=options)
    basins = xr.open_zarr(f"{folder}/basins.zarr", storage_options=options)

    def train(lr, epochs=3):
        x, y = (torch.tensor(basins[name].to_numpy())[..., None] for name in ("rain", "flow"))
        lstm, head = torch.nn.LSTM(1, 4, batch_first=True), torch.nn.Linear(4, 1)
        optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=lr)
        for _ in range(epochs):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(head(lstm(x)[0]), y)
            loss.backward()
            optimizer.step()
        return {"mse": loss.item()}

    sweep = gf.launch(train, {"lr": RATES}, seeds=SEEDS, minimize="mse")
    expected = []
    for lr, seed in RUNS:
        torch.manual_seed(seed)
        expected.append(train(lr)["mse"])
    check(rig, sweep, "lr", "mse", expected)
    if options:
        written = [file.read_bytes() for file in rig.home.rglob("*") if file.is_file()]
        assert not any(options["secret"].encode() in data for data in written)


def test_a_hugging_face_trainer_script(rig, project):
    project("trainer")
    fixed = ["--num_train_epochs", "2", "--save_strategy", "no"]
    sweep = launch(
        "train.py", "learning_rate", "eval_loss", [*fixed, "--output_dir", "out"], SHORT_RUNS
    )
    by_hand(
        *(
            ["train.py", *fixed, "--learning_rate", lr, "--seed", seed, "--output_dir", index]
            for index, (lr, seed) in enumerate(SHORT_RUNS)
        )
    )
    results = [json.loads(Path(f"{index}/eval_results.json").read_text()) for index in range(2)]
    losses = [each["eval_loss"] for each in results]
    check(rig, sweep, "learning_rate", "eval_loss", losses, SHORT_RUNS)


def test_a_lightning_cli_app(rig, project):
    project("lightning_cli")
    args = ["fit", "--config", "config.yaml"]
    sweep = launch("main.py", "model.lr", "val_loss", args, SHORT_RUNS)
    by_hand(*(["main.py", *args, "--model.lr", lr, "--seed_everything", s] for lr, s in SHORT_RUNS))
    logs = [pd.read_csv(f"logs/lightning_logs/version_{index}/metrics.csv") for index in range(2)]
    check(
        rig, sweep, "model.lr", "val_loss", [log["val_loss"].iloc[-1] for log in logs], SHORT_RUNS
    )


def test_a_wandb_sweep_whose_script_knows_only_wandb(rig, project):
    project("wandb_sweep")
    sweep = gf.launch("sweep.yaml", seeds=SEEDS)
    expected, last = [], "import wandb; print(wandb.run.summary['val_loss'])"
    for lr, seed in RUNS:  # as W&B's own agent hands values over
        values = {"lr": {"value": lr}, "epochs": {"value": 4}, "seed": {"value": seed}}
        Path("values.yaml").write_text(yaml.safe_dump(values))
        printed = by_hand(["train.py"], then=last, WANDB_SWEEP_PARAM_PATH="values.yaml")
        expected.append(float(printed.split()[0]))
    check(rig, sweep, "lr", "val_loss", expected)


def test_a_script_driven_by_a_yaml_file(rig, project):
    project("yaml_config")
    sweep = launch("train.py", "optimizer.lr", "loss", ["--config", "config.yaml"])
    expected = []
    for lr, seed in RUNS:
        edited = yaml.safe_load(Path("config.yaml").read_text())
        edited["seed"], edited["optimizer"]["lr"] = seed, lr
        Path("edited.yaml").write_text(yaml.safe_dump(edited))
        printed = by_hand(["train.py", "--config", "edited.yaml"])
        expected.append(float(re.findall(r"\bloss: (\S+)", printed)[-1]))
    check(rig, sweep, "optimizer.lr", "loss", expected)
