"""The gateway, its controller and the hub, each the real one, configured from our values.

world.py runs each as `python -m tests.kubernetes.servers NAME`, in its folder.
"""

import json
import os
import sys
import time
from pathlib import Path

from tests.kubernetes import values as helm
from tests.standins.image import LEAN

USER = "ada"
TEN_MINUTES_LATER = "ten-minutes-later"  # a file that a test touches


def our_values(chart: str) -> dict:
    """With the one placeholder that matters here filled in: the bucket is a folder."""
    text = json.dumps(helm.values(chart))
    return json.loads(text.replace("s3://your-bucket", str(Path("bucket").resolve())))


def gateway() -> None:
    from dask_gateway_server.app import DaskGateway

    c = helm.gateway_config(our_values("dask-gateway"))
    c.DaskGateway.address = "127.0.0.1:8000"
    DaskGateway.launch_instance([], config=c)


def controller() -> None:
    from dask_gateway_server.backends.kubernetes.controller import ClusterInfo, KubeController

    # It forgets the pods that it waits for after a fixed 600 s. A test can make that time pass.
    def expired(info: ClusterInfo, really=ClusterInfo.expectations_expired) -> bool:
        mark, began = Path(TEN_MINUTES_LATER), time.time() - (time.monotonic() - info.timestamp)
        return really(info) or (mark.exists() and mark.stat().st_mtime > began)

    ClusterInfo.expectations_expired = expired
    c = helm.controller_config(our_values("dask-gateway"))
    c.KubeController.address = "127.0.0.1:8001"
    KubeController.launch_instance([], config=c)


def hub() -> None:
    from jupyterhub.app import JupyterHub
    from jupyterhub.proxy import Proxy
    from jupyterhub.spawner import SimpleLocalProcessSpawner

    values = our_values("jupyterhub")
    singleuser, config_folder = values["singleuser"], Path("etc-jupyter").resolve()
    config_folder.mkdir()
    for file in singleuser["extraFiles"].values():
        path = config_folder / Path(file["mountPath"]).relative_to("/etc/jupyter")
        path.write_text(file["stringData"].replace('"backend"', '"linger": 1, "backend"'))

    class NoProxy(Proxy):
        """No browser comes."""

        async def add_route(self, routespec, target, data): ...

        async def delete_route(self, routespec): ...

        async def get_all_routes(self):
            return {}

    class PodlessSpawner(SimpleLocalProcessSpawner):
        def get_env(self):
            env = super().get_env()
            return env | {k: helm.expand(v, env) for k, v in singleuser["extraEnv"].items()}

    c = helm.hub_config(values, os.environ["JUPYTERHUB_API_TOKEN"])
    c.JupyterHub.bind_url = "http://127.0.0.1:8080"
    c.JupyterHub.hub_bind_url = "http://127.0.0.1:8081"
    c.JupyterHub.proxy_class, c.Proxy.should_start = NoProxy, False
    # In place of a login at GitHub, the user has a token.
    c.JupyterHub.authenticator_class = "null"
    c.Authenticator.allowed_users = {USER}
    c.JupyterHub.api_tokens = {os.environ["USER_TOKEN"]: USER}
    c.JupyterHub.spawner_class = PodlessSpawner
    c.Spawner.home_dir_template = str(Path("notebook").resolve())
    c.Spawner.start_timeout = c.Spawner.http_timeout = 180  # for busy machines
    c.Spawner.cmd = [sys.executable, "-P", "-m", "jupyterhub.singleuser"]
    c.Spawner.args = ["--allow-root", "--LanguageServerManager.autodetect=False"]
    c.Spawner.environment = LEAN | {
        "JUPYTER_CONFIG_PATH": str(config_folder),
        "GPUFARM_HOME": str(Path("farm/home").resolve()),
    }
    JupyterHub.instance(config=c).launch_instance([])


if __name__ == "__main__":
    {"gateway": gateway, "controller": controller, "hub": hub}[sys.argv[1]]()
