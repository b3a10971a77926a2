"""Existing hubs, the doctor and the accounts, on one real gateway whose options can be swapped."""

import http.server
import json
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from jupyter_gpufarm.farm.usage_accounts import Spending
from tests.cli.calling import PROGRAM, answer, gpufarm
from tests.e2e.jupyter import Jupyter
from tests.e2e.rig import Rig
from tests.standins.gateway import Gateway
from tests.standins.hub_options import DEDICATED
from tests.standins.ledger import wait_for
from tests.standins.loopback import free_ports

PAGE = (Path(__file__).parents[2] / "docs/existing-hubs.md").read_text()
VALUES = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])

pytestmark = pytest.mark.filterwarnings("ignore:A trial finished without using its GPU")


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, volume):
    folder, [snippet] = tmp_path_factory.mktemp("hub"), VALUES["gateway"]["extraConfig"].values()
    config = "from tests.standins.hub_options import configure\n"
    config += f"configure(c, {str(folder)!r}, {snippet!r})"
    without = ["tensorflow", "jax"]
    with Gateway(folder, 1, extra_config=[config], without=without, shared=[volume]) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def module_rig(gateway, tmp_path_factory):
    env = {"DASK_GATEWAY__ADDRESS": gateway.address}
    with Rig(tmp_path_factory.mktemp("farm"), None, env) as rig:
        yield rig


@pytest.fixture
def hub(gateway, module_rig, monkeypatch):
    """`hub(shape, name={...})` gives the gateway that shape, and the user those profiles."""

    def become(shape, **profiles):
        (gateway.folder / "shape").write_text(shape)
        full = {name: {"backend": "gateway", "linger": 0} | own for name, own in profiles.items()}
        monkeypatch.setenv("GPUFARM_PROFILES", json.dumps(full) if full else "")
        return module_rig

    yield become
    wait_for(lambda: not gateway.clusters(), "the clusters to stop")


def pods(gateway):
    return [pod["spec"] for pod in json.loads((gateway.folder / "pods.json").read_text())]


def gpus(pod):
    return pod["containers"][0]["resources"]["limits"].get("nvidia.com/gpu", 0)


def test_each_hub_works_with_no_profile_or_says_what_the_admin_must_add(hub, gateway):
    for shape, offer in (("2i2c", "offers: .*instance_type"), ("stock", "offers no options")):
        hub(shape)
        with pytest.raises(
            gf.GpuFarmError, match=rf"no GPU option. It {offer}.*docs/existing-hubs\.md"
        ):
            gf.launch(["true"])
        assert not gateway.clusters()
    for shape in ("planetary", "nebari", "stock+", "2i2c+"):
        rig = hub(shape)
        sweep = gf.launch(["true"])
        [cluster], (scheduler, worker) = gateway.clusters(), pods(gateway)
        assert (gpus(scheduler), gpus(worker)) == (0, 1)
        if shape == "nebari":
            assert gateway.cluster_options(cluster)["conda_environment"] == "global/global-dask"
        if shape.endswith("+"):
            [container] = worker["containers"]
            assert worker["tolerations"][0] == DEDICATED
            assert worker["tolerations"][1]["key"] == "nvidia.com/gpu"
            assert list(worker["nodeSelector"]) == ["cloud.google.com/gke-accelerator"]
            assert container["resources"]["requests"]["cpu"] == "3.000"
            assert container["volumeMounts"][-1] == {"name": "gpu-shm", "mountPath": "/dev/shm"}
            assert worker["volumes"][-1] == {"name": "gpu-shm", "emptyDir": {"medium": "Memory"}}
        if shape == "2i2c+":
            assert [trial.state for trial in sweep.wait().trials()] == ["done"]
        Connection(rig.home).send("DELETE", f"clusters/{cluster}")
        wait_for(lambda: not gateway.clusters(), "the cluster to stop")

    hub("2i2c+", plain={"cpu_slots": 1})
    gf.launch(["true"]).cancel()
    worker = pods(gateway)[1]
    assert (gpus(worker), worker["tolerations"]) == (0, [DEDICATED])
    assert worker["nodeSelector"] == {"node.kubernetes.io/instance-type": "n2-highmem-16"}


class Quiet(http.server.BaseHTTPRequestHandler):
    """Like a hub's proxy, it answers what it cannot read with a 400."""

    def handle(self):
        asked = self.connection.recv(65536)
        status = b"401 Unauthorized" if asked.startswith(b"GET /api/v1/") else b"200 OK"
        status = status if asked.startswith(b"GET") else b"400 Bad Request"
        head = b"HTTP/1.0 %s\r\nContent-Type: application/json\r\n\r\n" % status
        self.wfile.write(head + b'{"version": "2020.1"}')


def findings(*args, status):
    found = answer("doctor", *args, status=status)["checks"]
    assert all(check["fix"] for check in found if check["state"] != "ok")
    return {
        (check["profile"], check["name"]): f"{check['state']}: {check['text']} {check['fix']}"
        for check in found
    }


def test_the_doctor_tells_each_fault_with_its_fix(hub, gateway, tmp_path):
    [closed], gpu = free_ports(1), {"options": {"gpu": True}}
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Quiet) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        hub(
            "planetary",
            good={**gpu, "storage": str(tmp_path)},
            down={"address": f"http://127.0.0.1:{closed}"},
            login={"address": f"http://127.0.0.1:{web.server_port}"},
            closed={**gpu, "proxy_address": closed},
            web={**gpu, "proxy_address": web.server_port},
            typo={"options": {"gpuu": True}},
            value={"options": {"gpu": True, "worker_cores": 9}},
            forgot={},
            bucket={**gpu, "storage": "memory://x"},
            here={"backend": "local", "cpu_slots": 2},
        )
        found = findings(status=1)
        web.shutdown()
    expected = {
        ("down", "gateway"): "failed: .*cannot be reached.*DASK_GATEWAY__ADDRESS",
        ("login", "gateway version"): r"warning: .*dask-gateway==2020\.1",
        ("login", "login"): "failed: .*access:services!service=dask-gateway",
        ("closed", "proxy port"): "failed: .*DASK_GATEWAY__PROXY_ADDRESS",
        ("web", "proxy port"): "failed: .*is a web server.*gateway's own port",
        ("typo", "options"): "failed: .*Did you mean 'gpu'",
        ("value", "options"): "failed: .*worker_cores.*at most 8",
        ("forgot", "options"): 'warning: .*Add {"gpu": true}',
        ("bucket", "storage"): "failed: .*not shared",
    }
    assert {key for key, text in found.items() if not text.startswith("ok")} == expected.keys()
    for key, pattern in expected.items():
        assert re.match(pattern, found[key]), found[key]
    assert "2 CPU slots" in found["here", "this machine"]
    assert "No check failed" in gpufarm("doctor", "--profile", "here").stderr
    assert "Did you mean 'good'" in gpufarm("doctor", "--profile", "godo", status=2).stderr
    assert not gateway.clusters()
    assert not list(tmp_path.iterdir())


def test_the_doctors_trial_looks_at_a_worker_and_leaves_nothing(hub, gateway, shared_path):
    profile = {"options": {"gpu": True}, "linger": 600, "max_gpus": 1, "storage": str(shared_path)}
    rig = hub("planetary", t4=profile)
    before = {sweep.name for sweep in gf.sweeps()}
    found = {name: text for (_, name), text in findings("--trial", status=1).items()}
    assert found["GPU"].startswith("ok: The trial sees Stand-in GPU")
    assert re.match(r"failed: .*libcuda\.so\.1|ok: Driver 580", found["driver"])
    assert re.match(r"failed: .*is a CPU build.*cuda12", found["PyTorch"])
    assert re.match(r"\w+: It has [\d.]+ [MG]iB", found["/dev/shm"])
    for name in ("worker versions", "worker's storage", "release"):
        assert found[name].startswith("ok"), found[name]
    wait_for(lambda: not gateway.clusters() and not gateway.nanny_pids(), "the worker to go")
    assert not list(shared_path.iterdir())

    with subprocess.Popen([*PROGRAM, "doctor", "--trial"], stdout=subprocess.PIPE) as doctor:
        wait_for(gateway.clusters, "a cluster")
        doctor.send_signal(signal.SIGINT)
        doctor.communicate()
    assert doctor.returncode == 130
    wait_for(lambda: not rig.get("status")["clusters"], "the cluster to stop")
    wait_for(lambda: {sweep.name for sweep in gf.sweeps()} == before, "its sweep to go")


def test_all_held_time_is_counted_and_prometheus_has_it(hub, gateway, tmp_path):
    rig = hub("planetary", paid={"options": {"gpu": True}, "price_per_gpu_hour": 3600})
    rig.stop_server()

    def spent(what):
        report = answer("usage")
        lines = [line for line in report["sweeps"] + report["other"] if line["profile"] == "paid"]
        return sum(line["cost"] for line in lines if what in (line.get("name"), line.get("what")))

    with Jupyter(tmp_path / "jupyter") as jupyter:
        wait_for(lambda: rig.server_pid() == jupyter.process.pid, "Jupyter to own the home")
        began, connection = time.time(), Connection(rig.home)
        cluster = connection.send("POST", "clusters", {"workers": 1})[0]["id"]
        wait_for(gateway.nanny_pids, "the worker's process")
        started = time.time()
        wait_for(rig.devices, "the worker")
        joined = time.time()
        # At this price a second costs 1. Its start is counted the moment that it has joined.
        wait_for(lambda: spent("no sweep"), "the first charge")
        assert spent("no sweep") >= joined - started - 0.5
        sweep = gf.launch(["sleep", "1"], name="short").wait()
        connection.send("DELETE", f"clusters/{cluster}")
        wait_for(lambda: not rig.get("status")["clusters"], "the cluster to stop")
        wait_for(lambda: not Spending.load(rig.home).readings, "its last moment to be charged")
        own = spent("short")
        assert 1 <= own < own + spent("no sweep") <= time.time() - began
        sweep.delete()
        assert spent("deleted sweeps") == pytest.approx(own)
        assert re.search(r"\(no sweep\) +paid", gpufarm("usage").stdout)
        total = own + spent("no sweep")

        def scraped(name):
            families = text_string_to_metric_families(
                jupyter.request("GET", "metrics").body.decode()
            )
            samples = [sample for family in families for sample in family.samples]
            return sum(s.value for s in samples if s.name == name and s.labels["profile"] == "paid")

        wait_for(lambda: scraped("gpufarm_cost") == pytest.approx(total, abs=0.3), "the metrics")
        assert 1 <= scraped("gpufarm_used_seconds") < scraped("gpufarm_held_seconds")
        assert jupyter.request("GET", "metrics", token=None).status == 403
    assert spent("no sweep") + spent("deleted sweeps") == pytest.approx(total, abs=0.3)
