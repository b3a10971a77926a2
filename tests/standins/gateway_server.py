"""The real dask-gateway-server, with a backend that hands out stand-in GPUs.

gateway.py runs this as `python -m tests.standins.gateway_server SETTINGS.json`.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

from dask_gateway_server.app import DaskGateway
from dask_gateway_server.backends.db_base import JobStatus
from dask_gateway_server.backends.local import UnsafeLocalBackend
from dask_gateway_server.options import Mapping, Options, Select
from traitlets import Dict
from traitlets.config import Config

from tests.standins.ledger import Ledger, is_running


class StandInBackend(UnsafeLocalBackend):
    """As on Kubernetes, every worker is accepted, and stays pending until a GPU is free."""

    settings = Dict(config=True)

    async def do_setup(self):
        self.folder = Path(self.settings["folder"])
        self.ledger = Ledger(self.folder)
        self.ledger.add(self.proxy.proxy_process.pid, "proxy")
        self.placing = asyncio.Lock()
        self.next_arrival = 0.0
        self.task_pool.spawn(self.supervise())

    def get_logs_directory(self, workdir):
        return str(self.folder / "logs" / Path(workdir).name)  # kept after the cluster has gone

    def get_env(self, cluster):
        return {**self.settings["image_env"], **super().get_env(cluster)}

    async def do_start_cluster(self, cluster):
        async for state in super().do_start_cluster(cluster):
            if "pid" in state:
                self.ledger.add(state["pid"], "scheduler", cluster.name)
            yield state

    async def do_start_worker(self, worker):
        yield {}

    async def do_check_workers(self, workers):
        return ["pid" not in worker.state or is_running(worker.state["pid"]) for worker in workers]

    async def do_stop_worker(self, worker):
        async with self.placing:
            pid = worker.state.get("pid")
        if pid is not None:
            await self.stop_process(pid)

    async def stop_process(self, pid):
        for number in (signal.SIGINT, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
            deadline = time.monotonic() + 5
            while is_running(pid) and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
            if not is_running(pid):
                return

    async def supervise(self):
        while True:
            await asyncio.sleep(0.2)
            for cluster in list(self.db.active_clusters()):
                if cluster.status != JobStatus.RUNNING:
                    continue
                # The heartbeat's time limit is long, for busy machines, so it can't do this job.
                if not is_running(cluster.state["pid"]):
                    await self.stop_cluster(cluster.name, failed=True)
                    continue
                for worker in cluster.active_workers():
                    async with self.placing:
                        await self.place(worker)

    async def place(self, worker):
        pending = worker.status == JobStatus.SUBMITTED and worker.target == JobStatus.RUNNING
        if not pending or "pid" in worker.state or time.monotonic() < self.next_arrival:
            return
        taken = {index for index, _ in self.ledger.live("nanny")}
        index = min(set(range(self.settings["arrive"])) - taken, default=None)
        if index is None:
            return
        env = self.get_worker_env(worker.cluster)
        sizes = self.settings["sizes"] or [1] * (index + 1)
        gpus = range(sum(sizes[:index]), sum(sizes[: index + 1]))
        env["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, gpus)) * self.settings["gpus_visible"]
        env.update(self.settings["worker_env"])
        command = self.get_worker_command(worker.cluster, worker.name)
        pid = await self.start_process(worker.cluster, command, env, f"worker-{worker.name}")
        self.ledger.add(pid, "nanny", index)
        self.db.update_worker(worker, state={"pid": pid})
        self.next_arrival = time.monotonic() + self.settings["join_interval"]


def configure(settings: dict) -> Config:
    c = Config()
    c.DaskGateway.address = f"127.0.0.1:{settings['api_port']}"
    c.DaskGateway.backend_class = StandInBackend
    c.Proxy.address = f"127.0.0.1:{settings['port']}"
    c.SimpleAuthenticator.password = settings["password"]
    if settings["hub_api"]:
        c.DaskGateway.authenticator_class = "dask_gateway_server.auth.JupyterHubAuthenticator"
        c.JupyterHubAuthenticator.jupyterhub_api_url = settings["hub_api"]
        c.JupyterHubAuthenticator.jupyterhub_api_token = settings["hub_token"]
        c.JupyterHubAuthenticator.jupyterhub_service_name = settings["service"]
        c.Proxy.prefix = settings["prefix"]

    backend = c.StandInBackend
    backend.settings = settings
    backend.inherited_environment = ["LANG", "LC_ALL"]
    backend.clusters_directory = f"{settings['folder']}/clusters"
    backend.db_url = f"sqlite:///{settings['folder']}/gateway.sqlite"
    backend.db_encrypt_keys = [settings["db_key"]]
    backend.cluster_status_period = backend.worker_status_period = 0.5
    backend.cluster_heartbeat_period = 1
    backend.cluster_heartbeat_timeout = backend.cluster_start_timeout = 120
    backend.worker_start_timeout = 24 * 3600

    types = settings["gpu_types"]
    fields = {
        "gpu_type": Select("gpu_type", types, default=types[0], label="GPU type"),
        "environment": Mapping("environment", {"SCRATCH_BUCKET": "scratch"}, label="Environment"),
    }
    backend.cluster_options = Options(
        *(fields[name] for name in settings["options"]),
        handler=lambda options: {"environment": dict(options.get("environment", {}))},
    )

    dask = [*settings["hiding"], settings["python"], "-m", "dask"]
    c.ClusterConfig.scheduler_cmd = [*dask, "scheduler"]
    c.ClusterConfig.worker_cmd = [*dask, "worker", "--host", "127.0.0.1"]
    c.ClusterConfig.worker_cores = settings["worker_cores"]
    c.ClusterConfig.worker_memory = "8 G"
    c.ClusterConfig.idle_timeout = settings["idle_timeout"]
    c.ClusterConfig.cluster_max_workers = settings["max_workers"]
    for source in settings["extra_config"]:
        exec(source, {"c": c})
    return c


def end_with_owner(ledger: Ledger) -> None:
    """Leave nothing behind even when the test that owns this gateway is killed."""
    while os.read(0, 1024):
        pass
    ledger.kill("proxy", "scheduler", "nanny")
    os._exit(0)


if __name__ == "__main__":
    settings = json.loads(Path(sys.argv[1]).read_text())
    ledger = Ledger(Path(settings["folder"]))
    threading.Thread(target=end_with_owner, args=[ledger], daemon=True).start()
    DaskGateway.launch_instance([], config=configure(settings))
