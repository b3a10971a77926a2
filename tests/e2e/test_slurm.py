"""Sweeps on a real Slurm with 64 cores and four stand-in GPUs."""

import contextlib
import json
import os
import signal
import socket
import ssl
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

import jupyter_gpufarm as gf
from tests.e2e import trials
from tests.e2e.rig import Rig, assert_whole
from tests.standins.gpus import StandInGpus
from tests.standins.ledger import is_running, wait_for
from tests.standins.slurm import Slurm
from tests.standins.slurm_gateway import slurm_gateway

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def profile(options=(), **settings):
    usual = {"queue": "gpu", "cores": 16, "memory": "64GB", "walltime": "03:00:00"}
    usual["scheduler_options"] = {"host": "127.0.0.1"}
    return {"backend": "slurm", "options": {**usual, **dict(options)}, "linger": 1, **settings}


PROFILES = {
    "hpc": profile(
        {"job_script_prologue": ["export LOADED='cuda 12'", "export CUDA_VISIBLE_DEVICES=0"]},
        max_gpus=16,
    ),
    "pairs": profile(gpus_per_worker=2, max_gpus=16, orphan_after=2, finish_alone=False),
    "night": profile(max_gpus=4, orphan_after=2),
    "short": profile({"queue": "cpu", "walltime": "1"}, cpu_slots=1, max_gpus=1),
    "broken": profile({"job_script_prologue": ["echo 'no module cuda/99' >&2", "exit 1"]}),
    "nowhere": profile({"queue": "gpus"}),
}


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with Slurm(folder / "slurm", StandInGpus(folder / "gpus", 4)) as slurm:
        yield slurm


@pytest.fixture(scope="module")
def module_rig(slurm, tmp_path_factory):
    """Its server runs as under Jupyter in another job, and its home needs quoting."""
    outer = {"JUPYTER_TOKEN": "hush", "SLURM_JOB_ID": "999", "SLURM_NTASKS": "8"}
    outer |= {"SBATCH_JOB_NAME": "mine", "CUDA_VISIBLE_DEVICES": "3"}
    folder = tmp_path_factory.mktemp("farm") / "it's $HOME 100%j"
    with Rig(folder, PROFILES, {**slurm.env, **outer}) as rig:
        yield rig


@pytest.fixture
def rig(module_rig, slurm):
    yield module_rig
    for sweep in gf.sweeps():
        if sweep.state in ("running", "paused"):
            sweep.cancel()
    slurm.cancel_all()


def reason(rig, sweep):
    return rig.get(f"sweeps/{sweep.name}/status")["reason"] or ""


def handle(rig):
    [record] = (rig.home / ".farm" / "clusters").glob("*.json")
    return json.loads(record.read_text())["handle"]


def until_all_is_given_back(rig, slurm):
    wait_for(lambda: not rig.get("status")["clusters"], "the cluster to stop")
    wait_for(lambda: not slurm.jobs(), "squeue to be empty")


def test_eight_trials_run_two_on_each_gpu_and_leave_the_queue_empty(rig, slurm, gate):
    hold = gate.hold

    def train(x):
        gf.report(loss=0.5, step=3)
        hold("last" if x == 7 else x // 4)
        names = ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID", "OMP_NUM_THREADS", "LOADED")
        seen = {name: os.environ.get(name, "") for name in (*names, "SLURM_NTASKS")}
        return {**seen, "python": sys.executable}

    sweep = gf.launch(train, {"x": range(8)})
    gate.until(4)
    assert set(slurm.run("squeue", "-h", "-o", "%C %b %P").splitlines()) == {"16 gres:gpu:1 gpu"}
    slurm.gpus.set(2, utilization=87)
    wait_for(lambda: [d["utilization"] for d in rig.devices()].count(87) == 1, "the reading")
    wait_for(lambda: all(d["trials"][0]["progress"] for d in rig.devices()), "the reports")
    overview = rig.get("status")
    [cluster] = overview["clusters"]
    assert (cluster["backend"], cluster["state"], cluster["workers_ready"]) == (
        "slurm",
        "running",
        4,
    )
    assert overview["profiles"][0]["description"] == "Slurm, up to 16 GPUs"
    assert {device["id"] for device in overview["devices"]} == set(slurm.gpus.uuids)
    assert {d["trials"][0]["progress"] for d in overview["devices"]} == {"step 3, loss 0.5"}

    folder = Path(handle(rig)["folder"])
    assert folder.stat().st_mode & 0o077 == 0
    stored = [path.read_bytes() for path in slurm.folder.glob("state/hash.*/job.*/environment")]
    assert stored
    assert not any(b"hush" in variables for variables in stored)
    port = int((folder / "address").read_text().removeprefix("tls://127.0.0.1:"))
    keyless = ssl.create_default_context(cafile=folder / "cert.pem")
    keyless.check_hostname = False
    with (
        contextlib.suppress(ssl.SSLError, ConnectionResetError),
        keyless.wrap_socket(socket.create_connection(("127.0.0.1", port), 60)) as stranger,
    ):
        assert stranger.recv(1) == b""  # Dask greets those that it lets in
    exec(cluster["connect"], names := {})
    with names["client"] as client:
        assert list(client.nthreads().values()) == [16] * 4

    # Slurm has no GPU for the other four jobs, and says so. Once they are not needed, they go.
    wait_for(lambda: "pending (Resources" in reason(rig, sweep), "Slurm's reason")
    assert "4 of 8 workers" in reason(rig, sweep)
    gate.open(0)
    gate.until(8)
    wait_for(lambda: not slurm.jobs("pending"), "the pending jobs to be cancelled")
    gate.open(1)
    wait_for(lambda: len(slurm.jobs()) == 1, "the idle jobs to end")
    [busy] = slurm.jobs()
    gate.open()

    table = sweep.wait(120).to_pandas()
    assert Counter(table["CUDA_VISIBLE_DEVICES"]) == dict.fromkeys("0123", 2)
    assert set(table["attempts"]) == {1}
    assert list(table.query("x == 7")["SLURM_JOB_ID"]) == [busy]
    same = table[["OMP_NUM_THREADS", "LOADED", "SLURM_NTASKS", "python"]].drop_duplicates()
    assert same.to_numpy().tolist() == [["16", "cuda 12", "", sys.executable]]
    until_all_is_given_back(rig, slurm)
    assert not (folder / "key.pem").exists()


def test_a_cancelled_job_is_replaced_and_its_trial_goes_on_from_its_last_words(rig, slurm, gate):
    hold = gate.hold

    def train():
        file = gf.trial().checkpoint_dir / "saved"
        if file.exists():
            return {"saved": file.read_text(), "threads": os.environ["OMP_NUM_THREADS"]}

        def save(*_):
            file.write_text("at SIGTERM")
            raise InterruptedError

        signal.signal(signal.SIGTERM, save)
        try:
            hold()
        except InterruptedError:
            return {"saved": "cut short, which is not a result"}

    sweep = gf.launch(train, profile="pairs")
    gate.until(1)
    assert len(rig.devices()) == 2
    slurm.run("scancel", *slurm.jobs())
    table = sweep.wait(120).to_pandas()
    assert table[["saved", "threads", "attempts"]].to_numpy().tolist() == [["at SIGTERM", "8", 2]]
    until_all_is_given_back(rig, slurm)


def test_a_trial_that_hears_of_the_end_before_its_worker_gives_no_result(rig, slurm, gate):
    hold = gate.hold
    sweep = gf.launch(lambda: hold() or gf.trial().attempt)
    gate.until(1)
    [trial] = gate.pids()
    # Slurm's own steps, with the gap that a busy node may leave between them.
    worker = next(p for p in psutil.Process(trial).parents() if "--no-nanny" in p.cmdline())
    worker.send_signal(signal.SIGCONT)
    gate.open()
    wait_for(lambda: not is_running(trial), "the trial to return")
    worker.terminate()
    assert list(sweep.wait(120).to_pandas()["value"]) == [2]
    until_all_is_given_back(rig, slurm)


def test_jobs_that_cannot_work_are_refused_or_pause_the_sweep_with_their_log(rig, slurm):
    with pytest.raises(gf.GpuFarmError, match=r"Slurm refuses: invalid partition specified: gpus"):
        gf.launch(lambda: 1, profile="nowhere")
    sweep = gf.launch(lambda x: 1, {"x": [1, 2]}, profile="broken")
    wait_for(lambda: sweep.state == "paused", "the pause")
    assert reason(rig, sweep).endswith("ends:\nno module cuda/99")
    until_all_is_given_back(rig, slurm)


def test_a_job_with_too_little_time_left_is_swapped_before_the_next_trial(rig, slurm):
    def train(x):
        time.sleep(22 * (x == 0))  # then what is left of a minute is too little for another
        return {"job": os.environ["SLURM_JOB_ID"], "gpus": os.environ.get("SLURM_JOB_GPUS", "")}

    table = gf.launch(train, {"x": [0, 1]}, profile="short").wait(180).to_pandas()
    assert table["job"].nunique() == 2
    assert (set(table["attempts"]), set(table["gpus"])) == ({1}, {""})
    until_all_is_given_back(rig, slurm)


@pytest.mark.parametrize(("count", "is_stored"), [(40, False), (8, True)])
def test_a_sweep_finishes_with_no_server_on_jobs_that_start_after_it_has_gone(
    rig, slurm, gate, tmp_path, count, is_stored
):
    slurm.run("sbatch", "--gres=gpu:3", "--wrap", "sleep 600")
    [other] = wait_for(lambda: slurm.jobs("running"), "another job of this user")
    options = {"storage": tmp_path / "store"} if is_stored else {}
    gate.open(0)
    grid = {"hold": gate.hold, "x": range(count)}
    sweep = gf.launch(trials.held, grid, profile="night", **options)
    rig.until(sweep, done=1)
    rig.until_safe_to_leave(sweep)
    scheduler = handle(rig)["pid"]
    rig.stop_server()
    slurm.run("scancel", other)
    gate.until(5)
    gate.open()
    wait_for(lambda: len(gate.pids()) == count and not slurm.jobs(), "all to run, and no job", 180)
    if is_stored:
        wait_for(lambda: not is_running(scheduler), "the scheduler to stop")
    assert rig.server_pid() is None
    assert_whole(sweep, [1] * count)
    assert len(gate.pids()) == count
    until_all_is_given_back(rig, slurm)


def test_no_job_outlasts_its_use_when_the_server_or_the_login_node_dies(rig, slurm, gate):
    hold = gate.hold
    slurm.run("sbatch", "--gres=gpu:2", "--wrap", "sleep 600")
    [other] = wait_for(lambda: slurm.jobs("running"), "another job of this user")
    sweep = gf.launch(lambda x: hold(x) or x, {"x": range(4)}, profile="pairs")
    gate.until(2)
    wait_for(lambda: slurm.jobs("pending"), "a pending job")

    rig.kill_server()
    wait_for(lambda: not slurm.jobs("pending"), "the pending job to be cancelled")
    assert len(slurm.jobs("running")) == 2
    gate.open(0), gate.open(1)
    wait_for(lambda: slurm.jobs() == [other], "the idle job to end")

    # The next server finds the results, and asks for a job that has to wait.
    slurm.run("sbatch", "--gres=gpu:2", "--wrap", "sleep 600")
    others = wait_for(lambda: slurm.jobs("running")[1:] and slurm.jobs(), "a full node")
    rig.until(sweep, done=2)
    assert sorted(sweep.to_pandas()["attempts"]) == [0, 0, 1, 1]
    [leftover] = wait_for(lambda: slurm.jobs("pending"), "a new job")

    # As at a reboot, and as if it had come before the job's id was written down.
    cluster = handle(rig)
    rig.kill_server()
    os.kill(cluster["pid"], signal.SIGKILL)
    wait_for(lambda: not is_running(cluster["pid"]), "the scheduler to die")
    for record in Path(cluster["folder"]).glob("*/id"):
        record.unlink()
    assert leftover in slurm.jobs()
    sweep.cancel()
    wait_for(lambda: not rig.get("status")["clusters"], "the cluster to stop")
    assert slurm.jobs() == others


def test_on_a_gateway_with_slurm_behind_it_trials_outlive_the_login_node(
    slurm, stack, farm, gate, tmp_path
):
    hold = gate.hold
    address = stack.enter_context(slurm_gateway(tmp_path / "gateway", slurm))
    stack.callback(slurm.cancel_all)
    rig = farm({"site": {"backend": "gateway", "address": address, "linger": 1}})

    def train(x):
        hold()
        return {name: os.environ[name] for name in ("CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS")}

    sweep = gf.launch(train, {"x": [1, 2]})
    gate.until(2)
    assert sorted(slurm.run("squeue", "-h", "-o", "%P").split()) == ["cpu", "gpu", "gpu"]
    assert not rig.local_cluster_pids()
    rig.kill_server()
    gate.open()
    wait_for(lambda: not any(map(is_running, gate.pids())), "the trials to end")
    table = sweep.wait(120).to_pandas()
    assert set(table["CUDA_VISIBLE_DEVICES"]) == {"0", "1"}
    assert (set(table["attempts"]), set(table["OMP_NUM_THREADS"])) == ({1}, {"16"})
    until_all_is_given_back(rig, slurm)
