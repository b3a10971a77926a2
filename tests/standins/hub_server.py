"""The real JupyterHub and its proxy, configured for one machine's loopback.

hub.py runs this as `python -m tests.standins.hub_server SETTINGS.json`.
"""

import ctypes
import json
import os
import secrets
import subprocess
import sys
import threading
from pathlib import Path

import psutil
from jupyterhub.app import JupyterHub
from traitlets.config import Config

from tests.standins.image import LEAN, LEAN_JUPYTER
from tests.standins.ledger import Ledger, kill_all, wait_for
from tests.standins.loopback import free_ports, is_listening

PR_SET_CHILD_SUBREAPER = 36


def configure(settings: dict, proxy_token: str) -> Config:
    c = Config()
    c.JupyterHub.bind_url = f"http://127.0.0.1:{settings['port']}"
    c.JupyterHub.hub_bind_url = f"http://127.0.0.1:{settings['api_port']}"
    c.ConfigurableHTTPProxy.should_start = False
    c.ConfigurableHTTPProxy.api_url = f"http://127.0.0.1:{settings['proxy_api_port']}"
    c.ConfigurableHTTPProxy.auth_token = proxy_token

    c.JupyterHub.authenticator_class = "shared-password"
    c.SharedPasswordAuthenticator.user_password = settings["password"]
    c.Authenticator.allowed_users = {*settings["members"], settings["guest"]}

    # The gateway wants its scope twice: in the user's role, and in the token of the user's server.
    service = settings["service"]
    scope = f"access:services!service={service['name']}"
    c.JupyterHub.services = [service | {"display": False}]
    c.JupyterHub.load_roles = [{"name": "gpus", "scopes": [scope], "users": settings["members"]}]
    c.Spawner.server_token_scopes = ["users:activity!user", "access:servers!server", scope]

    c.JupyterHub.spawner_class = "simple"
    c.SimpleLocalProcessSpawner.home_dir_template = f"{settings['folder']}/home/{{username}}"
    c.Spawner.start_timeout = c.Spawner.http_timeout = 180  # for busy machines
    c.Spawner.pre_spawn_hook = lambda spawner: setattr(spawner, "port", *free_ports(1))
    c.Spawner.cmd = [sys.executable, "-P", "-m", "jupyterhub.singleuser"]
    c.Spawner.args = [
        "--allow-root",
        "--LanguageServerManager.autodetect=False",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    c.Spawner.environment = {
        "DASK_GATEWAY__ADDRESS": f"{c.JupyterHub.bind_url}/services/{service['name']}",
        "DASK_GATEWAY__AUTH__TYPE": "jupyterhub",
        # The hub's proxy carries only HTTP, so schedulers are reached at the gateway's own port.
        "DASK_GATEWAY__PROXY_ADDRESS": service["url"].replace("http:", "gateway:"),
        "GPUFARM_PROFILES": json.dumps(settings["profiles"]),
        "JUPYTERHUB_ACTIVITY_INTERVAL": "2",  # seconds; the default is five minutes
        "JUPYTER_PREFER_ENV_PATH": "0",
        "OPENBLAS_NUM_THREADS": "1",
        "TMPDIR": f"{settings['folder']}/tmp",
    }
    if "LEAN_PYTHON" in os.environ:
        c.Spawner.environment |= LEAN | {"JUPYTER_CONFIG_PATH": str(LEAN_JUPYTER)}
    return c


def start_proxy(settings: dict, token: str, ledger: Ledger) -> None:
    """The hub could start it, but gives up after ten seconds, which a busy machine can take."""
    command = [
        settings["proxy"],
        *("--ip", "127.0.0.1", "--port", str(settings["port"])),
        *("--api-ip", "127.0.0.1", "--api-port", str(settings["proxy_api_port"])),
        *("--error-target", f"http://127.0.0.1:{settings['api_port']}/hub/error"),
    ]
    proxy = subprocess.Popen(command, env=os.environ | {"CONFIGPROXY_AUTH_TOKEN": token})
    ledger.add(proxy.pid, "proxy")
    wait_for(lambda: proxy.poll() is not None or is_listening(settings["port"]), "the proxy")
    if proxy.returncode is not None:
        sys.exit("The hub's proxy did not start.")


def end_with_owner() -> None:
    """Leave nothing behind even when the process that owns this hub is killed."""
    while os.read(0, 1024):
        pass
    kill_all(psutil.Process().children(recursive=True))
    os._exit(0)


if __name__ == "__main__":
    settings = json.loads(Path(sys.argv[1]).read_text())
    os.chdir(settings["folder"])  # where the hub keeps its database and cookie secret
    # What users detach from their servers stays among our descendants, and so ends with us.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    threading.Thread(target=end_with_owner, daemon=True).start()
    token = secrets.token_hex(32)
    start_proxy(settings, token, Ledger(Path(settings["folder"])))
    hub = JupyterHub.instance(config=configure(settings, token))
    hub.launch_instance([])
