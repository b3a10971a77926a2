"""Clusters that the user starts, resizes and stops by hand."""

import subprocess
import sys

import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from tests.e2e import trials
from tests.standins.ledger import is_running, wait_for

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def test_a_cluster_started_ahead_serves_a_sweep_and_a_dask_client(gateway_farm, gate):
    gateway, rig = gateway_farm(workers=2)
    send = Connection(rig.home).send

    def ready(count):
        found = (c for c in rig.get("status")["clusters"] if c["workers_ready"] == count)
        return next(found, None)

    assert rig.get("options")[0]["choices"] == ["T4", "A100"]
    for body, message in [
        ({"workers": 3}, "allows 2 workers"),
        ({"workers": 1, "options": {"gpu_type": "H900"}}, "rejected by the gateway"),
        ({"workers": 1, "options": {"environment": "{"}}, "takes JSON"),
    ]:
        with pytest.raises(gf.GpuFarmError, match=message):
            send("POST", "clusters", body)
    assert gateway.clusters() == []

    custom = {"workers": 1, "options": {"gpu_type": "A100"}}
    started, _ = send("POST", "clusters", {**custom, "workers": 2, "idle_limit": "2h"})
    again, _ = send("POST", "clusters", custom)
    assert (again["id"], again["reserved"], again["idle_limit"]) == (started["id"], 2, 7200)
    assert gateway.cluster_options(started["id"])["gpu_type"] == "A100"
    cluster = wait_for(lambda: ready(2), "two workers")
    assert all(device["idle_seconds"] is not None for device in rig.devices())
    program = f"{cluster['connect']}\nassert client.submit(abs, -3).result() == 3"
    subprocess.run([sys.executable, "-c", program], check=True)

    resized, _ = send("POST", f"clusters/{cluster['id']}/resize", {"workers": 1})
    assert resized["idle_limit"] == 7200
    wait_for(lambda: len(gateway.nanny_pids()) == 1, "one worker to go")
    sweep = gf.launch(trials.held, {"hold": gate.hold, "x": 1}, profile=cluster["profile"])
    gate.until(1)
    assert gateway.clusters() == [cluster["id"]]
    send("DELETE", f"clusters/{cluster['id']}")
    assert (sweep.state, rig.counts(sweep)["queued"]) == ("paused", 1)
    wait_for(lambda: not gateway.clusters() and not is_running(*gate.pids()), "all to end")

    again = gf.launch(trials.held, {"hold": gate.hold, "x": 2}, profile=cluster["profile"])
    [revived] = gateway.clusters()
    assert gateway.cluster_options(revived)["gpu_type"] == "A100"
    again.cancel()
    wait_for(lambda: not gateway.clusters(), "the unneeded cluster to stop")

    send("POST", "clusters", {"workers": 1, "idle_limit": "2s"})
    wait_for(lambda: ready(1), "a worker")
    wait_for(lambda: not gateway.clusters(), "the idle limit to stop it")
