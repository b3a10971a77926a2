"""The main job on a real Dask Gateway, whose workers have stand-in GPUs and not our package."""

import os
import socket
import time

import pandas as pd
import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.errors import GpuFarmWarning
from tests.e2e.rig import records
from tests.standins.gateway import Gateway
from tests.standins.ledger import wait_for
from tests.standins.other_python import make_other_image

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def test_each_gpu_is_watched_and_the_cluster_goes_after_the_last_trial(gateway_farm, gate):
    gateway, rig = gateway_farm(workers=2)
    hold = gate.hold

    def train(lr, seed):
        gf.report(loss=0.5, step=3)
        hold()
        secrets = [name for name in os.environ if "DASK_GATEWAY" in name]
        return {"gpu": os.environ["CUDA_VISIBLE_DEVICES"], "secrets": len(secrets), "score": lr}

    sweep = gf.launch(train, {"lr": [0.1, 0.2]}, seeds=2, maximize="score")
    gate.until(2)
    [cluster] = gateway.clusters()
    assert gateway.cluster_options(cluster)["gpu_type"] == "T4"
    gateway.gpus.set(1, utilization=87, memory_used=2**30, power=55, temperature=61)
    gateway.gpus.set(0, power="NotSupported")

    def by_id():
        return {device["id"]: device for device in rig.devices()}

    quiet, busy = gateway.gpus.uuids
    wait_for(lambda: by_id()[busy]["temperature"] == 61, "the new reading")
    wait_for(lambda: by_id()[quiet]["power"] is None, "the missing reading")
    wait_for(lambda: all(d["trials"][0]["progress"] for d in rig.devices()), "the reports")
    wait_for(lambda: (sweep.telemetry()["utilization"] == 87).any(), "stored telemetry")
    devices = by_id()
    assert [devices[busy][key] for key in ("utilization", "memory_used", "power")] == [
        87,
        2**30,
        55,
    ]
    assert devices[quiet]["utilization"] == 0
    on_gpus = [trial for device in devices.values() for trial in device["trials"]]
    assert sorted((t["label"], t["seed"]) for t in on_gpus) == [("lr=0.1", 0), ("lr=0.2", 0)]
    assert on_gpus[0]["progress"] == "step 3, loss 0.5"

    gate.open()
    with pytest.warns(GpuFarmWarning, match="without using its GPU"):
        table = sweep.wait(120).to_pandas()
    assert set(table["gpu"]) == {"0", "1"}
    assert set(table["secrets"]) == {0}
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")
    rig.stop_server()
    usage, telemetry = sweep.usage(), sweep.telemetry()
    assert usage["held_hours"] > usage["used_hours"] >= table["duration"].sum() / 3600
    assert usage["cost"] == pytest.approx(usage["held_hours"] * 0.35)
    assert set(telemetry[telemetry["utilization"] == 87]["device"]) == {busy}


def test_sweeps_share_late_workers_within_the_cap_and_each_gpu_takes_one_trial(gateway_farm, gate):
    gateway, rig = gateway_farm(workers=4, max_workers=2, join_interval=2, worker_cores=16)
    hold = gate.hold

    def train(x, key):
        began = time.time()
        hold(f"{key}{x}")
        time.sleep(0.3)
        return {"gpu": os.environ["CUDA_VISIBLE_DEVICES"], "began": began, "ended": time.time()}

    first = gf.launch(train, {"x": range(4), "key": "first"})
    gate.until(2)
    second = gf.launch(train, {"x": range(4), "key": "second"})
    gate.open("first0")
    rig.until(second, running=1)
    assert rig.counts(first)["running"] == 1
    assert len(gateway.clusters()) == 1
    gate.open()
    with pytest.warns(GpuFarmWarning, match="allows 2 workers, not the 4"):
        first.wait(60)
    table = pd.concat([first.to_pandas(), second.wait(60).to_pandas()]).sort_values("began")
    assert (set(table["state"]), set(table["gpu"])) == ({"done"}, {"0", "1"})
    for _, runs in table.groupby("gpu"):
        assert (runs["began"].to_numpy()[1:] >= runs["ended"].to_numpy()[:-1]).all()


def test_an_idle_worker_is_given_back_while_a_busy_one_outlasts_the_idle_timeout(
    gateway_farm, gate
):
    gateway, rig = gateway_farm(workers=2, idle_timeout=8)
    hold = gate.hold
    sweep = gf.launch(lambda x: hold(x), {"x": [1, 2]})
    gate.until(2)
    gate.open(1)
    wait_for(lambda: len(gateway.nanny_pids()) == 1, "one worker to go")
    wait_for(lambda: len(sweep.telemetry().query("x == 2")) > 12, "the idle timeout to pass")
    assert len(gateway.nanny_pids()) == len(rig.devices()) == 1
    gate.open()
    assert list(sweep.wait(60).to_pandas()["attempts"]) == [1, 1]


def test_a_lost_gpu_shows_no_stale_figures_and_gets_no_more_trials(gateway_farm, gate):
    gateway, rig = gateway_farm(workers=2)
    hold = gate.hold

    def train(x):
        hold()
        return {"gpu": os.environ["CUDA_VISIBLE_DEVICES"]}

    sweep = gf.launch(train, {"x": range(6)})
    gate.until(2)
    gateway.gpus.set(0, lost=True)
    [lost] = wait_for(lambda: [d for d in rig.devices() if d["lost"]], "the loss to show")
    assert lost["utilization"] is lost["temperature"] is None
    gate.until(3)  # the trial that had not reached its GPU starts again
    gate.open()
    # The other GPU may be CUDA's first now, so its trials get its UUID.
    # The trial on the lost GPU starts again only if the loss is found between two readings.
    lost_one, other = gateway.gpus.uuids
    assert sorted(sweep.wait(120).to_pandas()["gpu"]) in (["0", *[other] * 5], [other] * 6)
    assert [start["devices"] for start in records(sweep, "start")].count([lost_one]) == 1


def test_workers_without_a_gpu_run_nothing(gateway_farm):
    gateway, _ = gateway_farm(workers=2, arrive=1, gpus_visible=False)
    sweep = gf.launch(lambda x: x, {"x": [1, 2]})
    with pytest.raises(gf.GpuFarmError, match="came without a GPU"):
        sweep.wait(120)
    assert set(sweep.to_pandas()["attempts"]) == {0}
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")


def test_another_python_on_the_workers_is_refused_before_any_trial(gateway_farm, shared_path):
    gateway, _ = gateway_farm(workers=1, python=make_other_image(shared_path))
    sweep = gf.launch(lambda: 1)
    with pytest.raises(gf.GpuFarmError, match=r"Python 3\.\d+, but the workers have Python 3\.\d+"):
        sweep.wait(120)
    assert list(sweep.to_pandas()["attempts"]) == [0]
    wait_for(lambda: not gateway.clusters(), "the cluster to stop")


def test_bad_profiles_are_refused_before_any_cluster(stack, farm, tmp_path):
    gateway = stack.enter_context(Gateway(tmp_path / "gateway", 1))
    closed = stack.enter_context(socket.socket())
    closed.bind(("127.0.0.1", 0))
    nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
    changes = {
        "t4": {},
        "address": {"address": f"http://{nowhere}"},
        "proxy": {"proxy_address": nowhere},
        "value": {"options": {"gpu_type": "H900"}},
        "typo": {"options": {"gpu_typ": "T4"}},
    }
    rig = farm({name: gateway.profiles["t4"] | change for name, change in changes.items()})
    for options, message in [
        ({"profile": "address"}, "cannot be reached"),
        ({"profile": "proxy"}, "its scheduler port"),
        ({"profile": "value"}, "rejected by the gateway: .*gpu_type"),
        ({"profile": "typo"}, "Did you mean 'gpu_type'"),
        ({"profile": "t5"}, "no profile 't5'"),
        ({"profile": "t4", "gpus_per_trial": 2}, "needs 2 GPUs, but profile 't4' allows 1"),
    ]:
        with pytest.raises(gf.GpuFarmError, match=message):
            gf.launch(lambda: 1, **options)
    assert gateway.clusters() == gf.sweeps() == []
    assert not list((rig.home / ".farm" / "uploads").iterdir())


def test_a_trial_runs_with_no_profile_and_no_nvml(stack, farm, tmp_path, volume, gate):
    """test_operations.py has the gateways that offer no GPU."""
    gateway = Gateway(
        tmp_path / "gateway", 1, options=["gpu_type"], without=["pynvml"], shared=[volume]
    )
    stack.enter_context(gateway)
    rig, hold = farm(None, {"DASK_GATEWAY__ADDRESS": gateway.address}), gate.hold
    sweep = gf.launch(lambda: hold() or {"gpu": os.environ["CUDA_VISIBLE_DEVICES"]})
    wait_for(lambda: len(sweep.telemetry()), "a sample")
    assert [device["utilization"] for device in rig.devices()] == [None]
    gate.open()
    assert list(sweep.wait(120).to_pandas()["gpu"]) == ["0"]
