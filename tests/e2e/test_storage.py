"""Outputs and checkpoints: home through the relay, or to a real S3 server on loopback."""

import os
import shutil
import signal
from pathlib import Path

import fsspec
import pytest

import jupyter_gpufarm as gf
from tests.e2e import trials
from tests.e2e.rig import records
from tests.standins.ledger import wait_for

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def test_results_written_while_nobody_was_there_are_picked_up(s3, gateway_farm, gate):
    profile = {"orphan_after": 2, "keep_results": 1, "storage": "s3://scratch/me"}
    gateway, rig = gateway_farm(
        workers=1, sizes=[2], profile=profile | {"gpus_per_worker": 2, "max_gpus": 2}
    )
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": range(2)}, secrets=list(s3))
    gate.until(2)
    rig.kill_server()
    gate.open()
    wait_for(lambda: not gateway.clusters(), "the relay to stop the cluster")
    assert rig.server_pid() is None
    assert list(sweep.wait(120).to_pandas()["attempts"]) == [1, 1]
    assert list(sweep.history()["step"]) == [0, 1, 0, 1]
    [trial] = sweep.trials(x=1)
    assert trial.logs() == "before\nafter\n"
    assert trial.outputs()["x.txt"].startswith("s3://scratch/me/")
    with fsspec.open(trial.outputs()["x.txt"]) as file:
        assert file.read() == b"1"
    assert gateway.clusters() == []


def test_checkpoints_go_through_storage_and_a_wrong_bucket_is_refused(s3, farm, gate):
    rig = farm()
    with pytest.raises(gf.GpuFarmError, match="Cannot write to storage s3://absent"):
        gf.launch(trials.echo, {"x": 1}, storage="s3://absent")
    sweep = gf.launch(trials.resumable, {"hold": gate.hold}, storage="s3://scratch")
    wait_for(lambda: records(sweep, "checkpoint"), "a checkpoint")
    assert not list(sweep.path.rglob("*.tar"))
    os.kill(*rig.local_cluster_pids(), signal.SIGKILL)
    gate.open(2)
    assert sweep.wait(120).trials()[0].metrics["value"] == 1
    assert list(sweep.history()["step"]) == [0, 1]
    assert not [name for name in fsspec.filesystem("s3").find("scratch") if "checkpoint" in name]


def test_outputs_come_home_when_the_worker_does_not_share_the_storage(cpu_farm, gate, tmp_path):
    with pytest.raises(gf.GpuFarmError, match="not shared"):
        gf.launch(trials.echo, {"x": 1}, storage="memory://bucket")
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": 5}, storage=tmp_path / "store")
    gate.until(1)
    shutil.rmtree(tmp_path / "store")  # as on a pod with a disk of its own
    gate.open()
    with pytest.warns(UserWarning, match="could not write to `storage`"):
        [trial] = sweep.wait(60).trials()
    assert trial.outputs()["x.txt"].read_text() == "5"


def peak_memory(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


def test_a_large_file_comes_home_in_bounded_memory(gpu_farm):
    gateway, rig = gpu_farm
    gf.launch(trials.big_file, {"megabytes": 1}).wait(120)
    pids = [rig.server_pid(), *gateway.scheduler_pids(), *gateway.worker_pids().values()]
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # forget the peaks of earlier tests
    before = list(map(peak_memory, pids))
    [trial] = gf.launch(trials.big_file, {"megabytes": 400}).wait(200).trials()
    growth = [peak_memory(pid) - peak for pid, peak in zip(pids, before, strict=True)]
    assert max(growth) < 200 << 20
    with open(trial.outputs()["big.bin"], "rb") as file:
        assert all(file.read(1 << 20) == index.to_bytes(4) * (1 << 18) for index in range(400))
        assert file.read() == b""
