"""The stand-in gateway is what the other tests take it for."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import dask_gateway
import psutil
import pytest

from tests.standins import mounts
from tests.standins.gateway import Gateway
from tests.standins.ledger import Ledger, is_running, wait_for


def look_around(shipped):
    """What a scheduler or worker sees. It is sent as source, since they can't import tests."""
    source = f"""
import importlib.util, os, sys, pynvml
seen["cwd"], seen["home"] = os.getcwd(), os.path.expanduser("~")
seen["has_ours"] = importlib.util.find_spec("jupyter_gpufarm") is not None
sys.path.insert(0, {str(shipped)!r})
seen["shipped"] = importlib.import_module("jupyter_gpufarm").SHIPPED
if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
    pynvml.nvmlInit()
    seen["uuid"] = pynvml.nvmlDeviceGetUUID(pynvml.nvmlDeviceGetHandleByIndex(int(visible)))
seen["pid"] = os.getpid()
"""
    return lambda: (exec(source, {"seen": (seen := {})}), seen)[1]


def processes_of(gateway):
    roots = Ledger(gateway.folder).live("server", "proxy", "scheduler", "nanny")
    roots = [psutil.Process(pid) for _, pid in roots]
    return {*roots, *(child for root in roots for child in root.children(recursive=True))}


def test_workers_have_a_gpu_each_and_nothing_of_ours(tmp_path):
    package = tmp_path / "shipped" / "jupyter_gpufarm"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("SHIPPED = True")
    look = look_around(package.parent)
    with Gateway(tmp_path / "gateway", workers=2, shared=[package.parent]) as gateway:
        with dask_gateway.GatewayCluster(gateway.address, gpu_type="A100") as cluster:
            cluster.scale(3)  # one more than there are GPUs
            client = cluster.get_client(set_as_default=False)
            client.wait_for_workers(2, timeout=90)
            workers = list(client.run(look).values())
            for seen in [client.run_on_scheduler(look), *workers]:
                assert (seen["has_ours"], seen["shipped"]) == (False, True)
                assert Path(seen["home"]).is_relative_to(gateway.folder)
                assert Path(seen["cwd"]).is_relative_to(gateway.folder)
            by_index = {gateway.gpus.uuids.index(seen["uuid"]): seen["pid"] for seen in workers}
            assert sorted(by_index) == [0, 1]
            assert by_index == gateway.worker_pids()
            assert gateway.clusters() == [cluster.name]
            assert gateway.cluster_options(cluster.name)["gpu_type"] == "A100"
            sockets = [
                each for process in processes_of(gateway) for each in process.net_connections()
            ]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}

            os.kill(gateway.nanny_pids()[0], signal.SIGKILL)
            wait_for(
                lambda: gateway.worker_pids().get(0, by_index[0]) != by_index[0], "a new worker"
            )
            assert gateway.worker_pids()[1] == by_index[1]
        wait_for(lambda: not gateway.clusters(), "the cluster to stop")
        assert (gateway.scheduler_pids(), gateway.nanny_pids()) == ([], {})


def test_bare_workers_have_no_gpu_and_cannot_see_the_notebooks_files(tmp_path, monkeypatch):
    if reason := mounts.why_unavailable():
        pytest.skip(f"needs a mount namespace: {reason}")
    files = {name: tmp_path / name / "data.csv" for name in ("home", "work", "volume")}
    for file in files.values():
        file.parent.mkdir()
        file.touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    paths = {name: str(file) for name, file in files.items()}
    paths |= {"checkout": __file__, "from below": "../../../home/data.csv"}

    def look():
        return [name for name, path in paths.items() if os.path.exists(path)]

    bare = {"gpus_visible": False, "without": ["sklearn"], "worker_env": {"SITE": "hub"}}
    with (
        Gateway(tmp_path / "gateway", workers=1, shared=[tmp_path / "volume"], **bare) as gateway,
        dask_gateway.GatewayCluster(gateway.address) as cluster,
    ):
        cluster.scale(1)
        client = cluster.get_client(set_as_default=False)
        client.wait_for_workers(1, timeout=90)
        assert [client.run_on_scheduler(look), *client.run(look).values()] == [["volume"]] * 2
        [env] = client.run(lambda: dict(os.environ)).values()
        assert (env["CUDA_VISIBLE_DEVICES"], env["SITE"]) == ("", "hub")
        with pytest.raises(ModuleNotFoundError, match="sklearn"):
            client.run(lambda: __import__("sklearn").__name__)
    assert look() == ["home", "work", "volume", "checkout"]


def test_without_a_mount_namespace_it_says_so_and_fails_under_ci(tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "why_unavailable", lambda: "not permitted")
    monkeypatch.setenv("CI", "true")
    with pytest.raises(RuntimeError, match=r"can see your files.*not permitted"):
        Gateway(tmp_path / "strict").__enter__()
    monkeypatch.delenv("CI")
    with pytest.warns(UserWarning, match="can see your files"), Gateway(tmp_path) as gateway:
        assert gateway.clusters() == []


def test_clusters_survive_a_restart_but_not_the_context(tmp_path):
    with Gateway(tmp_path, arrive=1, max_workers=3, options=(), worker_cores=16) as gateway:
        with dask_gateway.Gateway(gateway.address) as api:
            assert not api.cluster_options()
            with api.new_cluster(shutdown_on_close=False) as cluster:
                with pytest.warns(dask_gateway.GatewayWarning):
                    cluster.scale(4)
                cluster.get_client(set_as_default=False).wait_for_workers(1, timeout=90)
        before = gateway.scheduler_pids(), gateway.worker_pids()
        gateway.restart()
        with dask_gateway.Gateway(gateway.address) as api, api.connect(cluster.name) as again:
            assert list(again.get_client(set_as_default=False).nthreads().values()) == [16]
        assert (gateway.scheduler_pids(), gateway.worker_pids()) == before
        processes = processes_of(gateway)
    assert not [process for process in processes if is_running(process.pid)]


@pytest.mark.parametrize("end", ["close", signal.SIGTERM, signal.SIGKILL])
def test_the_command_runs_until_it_is_ended(tmp_path, end):
    command = [sys.executable, "-m", "tests.standins.gateway", "--workers", "2", "--dir", tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process:
        facts = json.loads(process.stdout.readline())
        assert facts["profiles"]["t4"]["address"] == facts["address"]
        assert Path(facts["gpus"], "1", "uuid").read_text().strip() == facts["uuids"][1]
        pids = [pid for _, pid in Ledger(tmp_path).live("server", "proxy")]
        assert len(pids) == 2
        if end != "close":
            process.send_signal(end)
            process.wait()
    wait_for(lambda: not any(map(is_running, pids)), "the gateway to end")


def test_a_cluster_whose_workers_never_come_stops_when_idle(tmp_path):
    with (
        Gateway(tmp_path, arrive=0, idle_timeout=5) as gateway,
        dask_gateway.GatewayCluster(gateway.address) as cluster,
    ):
        cluster.scale(2)
        wait_for(lambda: gateway.nanny_pids() or not gateway.clusters(), "the cluster to stop")
        assert gateway.nanny_pids() == {}
