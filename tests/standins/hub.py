"""A real JupyterHub on loopback, with the stand-in gateway as its service.

`python -m tests.standins.hub` prints where and how to log in, and runs until Ctrl-C.
"""

import argparse
import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.standins.gateway import SERVICE, Gateway
from tests.standins.ledger import Ledger, wait_for
from tests.standins.loopback import free_ports, get_json

ROOT = Path(__file__).parents[2]
PROXY = ROOT / "node_modules" / ".bin" / "configurable-http-proxy"
MEMBERS = ("ada", "grace")
GUEST = "guest"  # may log in, but lacks the gateway's scope

WELCOME = """
JupyterHub is at {hub.url}

  user      {members}; or {guest}, whom the gateway refuses
  password  {hub.password}

Its {hub.workers} GPUs are stand-ins: their readings and price are made up, and trials run on CPUs.
Logs and home folders are in {hub.folder}, which is {fate} when you stop it with Ctrl-C.
"""


@dataclass
class Hub:
    """A context manager. `folder` gets hub.log, gateway/ and home/<user>/.

    Every user's server runs as the account that started the hub, so only the hub's and the
    gateway's own checks keep them apart.
    """

    folder: Path
    workers: int = 4
    shared: Sequence[Path] = ()  # folders that the workers see; they can't see the homes
    dashboards: bool = False
    orphan_after: float = 60
    members: Sequence[str] = MEMBERS  # the users who may use the gateway

    def __enter__(self) -> "Hub":
        self.folder = Path(self.folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)  # it holds the password
        self.password = secrets.token_hex(12)
        port, api_port, proxy_api_port = free_ports(3)
        self.url = f"http://127.0.0.1:{port}"
        self.gateway = Gateway(
            self.folder / "gateway",
            self.workers,
            gpu_types=["Stand-in T4", "Stand-in A100"],
            shared=self.shared,
            hidden=[self.folder],
            dashboards=self.dashboards,
            hub_api=f"http://127.0.0.1:{api_port}/hub/api",
            hub_token=secrets.token_hex(32),
        )
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.gateway)
            self._start(stack, port=port, api_port=api_port, proxy_api_port=proxy_api_port)
            wait_for(self._answers, f"the hub in {self.folder}", timeout=180)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def wait(self) -> None:
        """Block for as long as the hub runs, which it should do for ever."""
        self._server.wait()
        self._check()

    def _start(self, stack: contextlib.ExitStack, **ports: int) -> None:
        for user in [*self.members, GUEST]:
            _furnish(self.folder / "home" / user)
        (self.folder / "tmp").mkdir()
        profile = self.gateway.profiles["t4"] | {"linger": 5, "orphan_after": self.orphan_after}
        del profile["address"]  # on a hub it comes from Dask's own settings
        settings = ports | {
            "folder": str(self.folder),
            "proxy": str(PROXY),
            "password": self.password,
            "members": self.members,
            "guest": GUEST,
            "service": {
                "name": SERVICE,
                "url": self.gateway.origin,
                "api_token": self.gateway.hub_token,
            },
            "profiles": {"stand-in": profile},
        }
        (self.folder / "settings.json").write_text(json.dumps(settings))
        # None of the caller's proxies, tokens, or Jupyter and Dask settings.
        kept = ("LANG", "LC_ALL", "LEAN_PYTHON")
        env = {name: os.environ[name] for name in kept if name in os.environ}
        env["OPENBLAS_NUM_THREADS"] = "1"
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        ledger = Ledger(self.folder)
        with (self.folder / "hub.log").open("ab") as log:
            self._server = subprocess.Popen(
                [sys.executable, "-m", "tests.standins.hub_server", self.folder / "settings.json"],
                cwd=ROOT,
                env=env,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        stack.callback(self._server.communicate)
        stack.callback(ledger.kill, "hub", "proxy")
        ledger.add(self._server.pid, "hub")

    def _answers(self) -> bool:
        self._check()
        try:
            get_json(str(self.gateway.hub_api))  # first, or the proxy logs an error at each try
            get_json(f"{self.url}/hub/api")
            get_json(f"{self.url}/services/{SERVICE}/api/health")
        except OSError:
            return False
        return True

    def _check(self) -> None:
        if self._server.poll() is not None:
            raise RuntimeError(f"The hub exited:\n{(self.folder / 'hub.log').read_text()}")


def _furnish(home: Path) -> None:
    shutil.copytree(ROOT / "examples", home, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    settings = home / ".jupyter/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    # Or each page that opens has Yarn run, to see whether JupyterLab should be rebuilt.
    (home / ".jupyter/labconfig").mkdir()
    (home / ".jupyter/labconfig/page_config.json").write_text('{"buildAvailable": false}')
    # The checkout's build, even where the environment holds an older copy.
    extensions = home / ".local/share/jupyter/labextensions"
    extensions.mkdir(parents=True)
    (extensions / "jupyter-gpufarm").symlink_to(ROOT / "jupyter_gpufarm" / "labextension")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=4, help="the number of stand-in GPUs")
    parser.add_argument("--dir", type=Path, help="a new or empty folder, which is kept")
    parser.add_argument(
        "--json", action="store_true", help="for tests: print JSON, and run until stdin closes"
    )
    parser.add_argument(
        "--shared", type=Path, action="append", default=[], help="a folder that workers can see"
    )
    parser.add_argument("--members", nargs="+", default=MEMBERS, help="the users who get GPUs")
    args = parser.parse_args()
    if args.dir and args.dir.exists() and any(args.dir.iterdir()):
        parser.error(f"{args.dir} is not empty. Give --dir a new or empty folder.")
    if not (PROXY.exists() and shutil.which("node") and shutil.which("cc")):
        parser.error("The hub needs node, cc and the packages that `npm ci` installs.")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with contextlib.ExitStack() as stack:
        folder = args.dir or stack.enter_context(tempfile.TemporaryDirectory(prefix="gpufarm-hub-"))
        hub = Hub(folder, args.workers, args.shared, dashboards=not args.json, members=args.members)
        stack.enter_context(hub)
        if args.json:
            print(json.dumps({"url": hub.url, "password": hub.password}), flush=True)
            sys.stdin.read()
        else:
            members, fate = " or ".join(args.members), "kept" if args.dir else "deleted"
            print(WELCOME.format(hub=hub, members=members, guest=GUEST, fate=fate), flush=True)
            hub.wait()


if __name__ == "__main__":
    main()
