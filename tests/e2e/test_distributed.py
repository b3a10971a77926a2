"""One trial on several workers of a real gateway, which have 2, 1 and 1 stand-in GPUs."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import jupyter_gpufarm as gf
from tests.e2e import ranked
from tests.e2e.rig import Rig, records
from tests.programs import require
from tests.standins.gateway import Gateway
from tests.standins.ledger import is_running, wait_for
from tests.standins.network import loopback_only

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")
TENSORFLOW = Path(sys.prefix, "tensorflow")


@pytest.fixture(scope="module")
def uneven(tmp_path_factory, volume):
    folder = tmp_path_factory.mktemp("uneven")
    unused = ["sklearn", "pandas", "matplotlib", "boto3"]  # TensorFlow imports them if it can
    gateway = Gateway(folder / "gateway", 3, sizes=(2, 1, 1), shared=[volume], without=unused)
    with loopback_only(), gateway:
        profile = {**gateway.profiles["t4"], "gpus_per_worker": 2, "max_gpus": 6, "linger": 15}
        with Rig(folder / "farm", {"t4": profile}) as rig:
            yield gateway, rig


def only_trial(code, grid=None, launcher="torch", **options):
    sweep = gf.launch(code, grid, gpus_per_trial=4, launcher=launcher, **options).wait(200)
    [start] = records(sweep, "start")
    assert (len(start["devices"]), list(start["others"].values())) == (4, [1, 1])
    return sweep, sweep.trials()[0]


def held(gate):
    grid = {"hold": gate.hold, "folder": str(gate.folder)}
    sweep = gf.launch(ranked.resumes, grid, gpus_per_trial=4, launcher="torch")
    gate.until(4)
    return sweep


def test_ddp_gives_the_weights_of_one_process(uneven):
    from tests.e2e.ranked_torch import ddp, fit, torch

    sweep, trial = only_trial(ddp, {"lr": 0.1}, seeds=[7])
    torch.manual_seed(7)
    weights = sweep.to_xarray()["weights"].to_numpy().ravel()
    np.testing.assert_allclose(weights, fit(0.1).ravel(), rtol=1e-12)
    assert trial.metrics["returned_by"] == 0
    assert list(sweep.history()["rank"]) == [0] * 5
    assert {
        "[rank 0] local 0 of 2, sees 2",
        "[rank 1] local 1 of 2, sees 2",
        "[rank 2] local 0 of 1, sees 1",
        "[rank 3] local 0 of 1, sees 1",
    } <= set(trial.logs().splitlines())
    texts = {name: path.read_text() for name, path in trial.outputs().items() if "txt" in name}
    assert texts == {"rank.txt": "0", **{f"rank-{n}/rank.txt": str(n) for n in (1, 2, 3)}}


def test_the_rank_that_failed_first_is_the_one_shown(uneven):
    from tests.e2e.ranked_torch import one_fails

    sweep = gf.launch(one_fails, {"culprit": [1, 3]}, gpus_per_trial=4, launcher="torch")
    with pytest.raises(gf.GpuFarmError):
        sweep.wait(200)
    errors = sweep.to_pandas().sort_values("culprit")["error"]
    assert list(errors) == [f"Rank {rank}: ValueError: a bad batch" for rank in (1, 3)]
    assert [group.count for group in sweep._view().failures] == [2]


def test_mpi_ranks_reduce_and_know_their_neighbours(uneven):
    require("mpirun")
    _, trial = only_trial(ranked.allreduce, launcher="mpi")
    assert trial.metrics["total"] == 1111
    assert json.loads(trial.metrics["seats"]) == [[0, 2], [1, 2], [0, 1], [0, 1]]


def test_a_tensorflow_step_sums_over_the_workers(uneven):
    if not TENSORFLOW.is_dir():
        pytest.skip("needs TensorFlow, which `make setup` installs")
    env = {"PYTHONPATH": str(TENSORFLOW)}
    sweep = gf.launch(ranked.mirrored, gpus_per_trial=3, launcher="tensorflow", env=env).wait(200)
    assert sweep.trials()[0].metrics == {"total": 111, "sees": 1}
    assert list(records(sweep, "start")[0]["others"].values()) == [1]


def test_a_script_is_edited_once_for_all_its_ranks(uneven, tmp_path):
    script = tmp_path / "train.py"
    script.write_text("import os\nwidth = 1\nprint(width, os.environ['RANK'])\nscore = width\n")
    _, trial = only_trial(script, {"width": 1024}, metrics=["score"])
    assert sorted(trial.logs().splitlines()) == [f"[rank {n}] 1024 {n}" for n in range(4)]
    assert trial.metrics == {"score": 1024}


@pytest.mark.parametrize("framework", ["pytorch", "pytorchmpi"])
def test_ffdl_learners_have_one_gpu_each(uneven, tmp_path, framework):
    if framework == "pytorchmpi":
        require("mpirun")
    manifest = tmp_path / "manifest.yml"
    command = "echo $LEARNER_ID/$NUM_LEARNERS $GPU_COUNT $TRAINING_ID $CUDA_VISIBLE_DEVICES"
    text = f"learners: 2\ngpus: 2\nframework: {{name: {framework}, command: {command}}}"
    manifest.write_text(text)
    lines = sorted(gf.launch(manifest).wait(200).trials()[0].logs().splitlines())
    learners, counts, ids, devices = zip(*(line.split()[2:] for line in lines), strict=True)
    assert (learners, set(counts)) == (("1/4", "2/4", "3/4", "4/4"), {"1.000000"})
    assert (len(set(ids)), len(set(devices)), "," in "".join(devices)) == (1, 4, False)


def test_what_cannot_fit_is_refused_at_once(uneven):
    with pytest.raises(gf.GpuFarmError, match="set launcher to torch, tensorflow or mpi"):
        gf.launch(ranked.allreduce, gpus_per_trial=4)
    with pytest.raises(gf.GpuFarmError, match="profile 't4' allows 6"):
        gf.launch(ranked.allreduce, gpus_per_trial=7, launcher="mpi")


def test_cancel_ends_every_rank(uneven, gate):
    sweep = held(gate)
    sweep.cancel()
    uneven[1].until(sweep, cancelled=1)
    assert not any(map(is_running, gate.pids()))


@pytest.mark.parametrize("rank", [0, 3])
def test_after_a_lost_worker_every_rank_resumes(uneven, gate, rank):
    sweep = held(gate)
    wait_for(lambda: records(sweep, "checkpoint"), "a checkpoint")
    victim = int((gate.folder / f"rank-{rank}").read_text())
    os.kill(psutil.Process(victim).parents()[2].pid, signal.SIGKILL)  # keeper, template, worker
    [trial] = sweep.wait(200).trials()
    assert [end["outcome"] for end in records(sweep, "end")] == ["lost", "done"]
    assert not any(map(is_running, gate.pids()))
    assert {f"[rank {n}] attempt 2 found epoch 3" for n in range(4)} <= set(
        trial.logs().splitlines()
    )


def test_the_workers_are_released_at_the_end(uneven):
    gateway, _ = uneven
    gf.launch(lambda: 1, gpus_per_trial=3, launcher="torch").wait(200)
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")
