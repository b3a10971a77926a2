"""A real Dask Gateway on loopback, whose workers each see one stand-in GPU.

`python -m tests.standins.gateway --workers 4 --dir DIR` prints one line of JSON and runs until
its standard input closes, or SIGTERM. Writing `87` to `<gpus>/2/utilization` changes GPU 2.
"""

import argparse
import base64
import contextlib
import getpass
import json
import os
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from pathlib import Path

import psutil

from tests.standins import mounts
from tests.standins.gpus import StandInGpus
from tests.standins.image import LEAN, make_image
from tests.standins.ledger import Ledger
from tests.standins.loopback import free_ports, get_json, wait_for_gateway

SERVICE = "dask-gateway"  # its name on a hub


@dataclass
class Gateway:
    """A context manager. Logs are in `folder`: gateway.log and logs/<cluster>/.

    Schedulers and workers have their own HOME and working folder, and can't import
    jupyter_gpufarm. As on a hub, they can't see the notebook's files: the user's home, the
    checkout, the working folder and the temporary folder look empty to them, but for `shared`.
    """

    folder: Path
    workers: int = 4  # the GPUs there are; further workers stay pending
    _: KW_ONLY
    options: Sequence[str] = ("gpu_type", "environment")  # those advertised; () for none
    gpu_types: Sequence[str] = ("T4", "A100")  # the choices of the option gpu_type
    max_workers: int | None = None  # the gateway's cap on a cluster
    idle_timeout: float = 0
    join_interval: float = 0  # seconds between one worker's start and the next
    arrive: int | None = None  # at most this many workers come; 0 for none
    shared: Sequence[Path] = ()  # folders that schedulers and workers do see, like a volume
    hidden: Sequence[Path] = ()  # more folders that they don't see
    gpus_visible: bool = True
    worker_cores: int = 1
    sizes: Sequence[int] = ()  # the GPUs of each worker, if not one
    worker_env: Mapping[str, str] = field(default_factory=dict)
    python: Path | str | None = None  # for schedulers and workers
    without: Sequence[str] = ()  # packages that they lack, such as "sklearn" or "pynvml"
    lean: bool = True  # see `make_image`; not for a benchmark
    dashboards: bool = False  # with them, each of Dask's processes imports Bokeh
    password: str | None = None
    extra_config: Sequence[str] = ()  # Python that changes `c`, as in the chart's extraConfig
    hub_api: str | None = None  # makes it that JupyterHub's service, open to its tokens alone
    hub_token: str | None = None

    def __enter__(self) -> "Gateway":
        self.folder = Path(self.folder).resolve()
        self.gpus = StandInGpus(self.folder / "gpus", sum(self.sizes) or self.workers)
        self._ledger = Ledger(self.folder)
        port, api_port = free_ports(2)
        prefix = f"/services/{SERVICE}" if self.hub_api else ""
        self.origin = f"http://127.0.0.1:{port}"
        self.address = self.origin + prefix
        self.profiles = {
            "t4": {
                "backend": "gateway",
                "address": self.address,
                "options": {"gpu_type": self.gpu_types[0]} if "gpu_type" in self.options else {},
                "gpus_per_worker": 1,
                "max_gpus": self.workers,
                "price_per_gpu_hour": 0.35,
                "linger": 1,
            }
        }
        image = self.folder / "image"
        python = Path(self.python or make_image(image, self.without, self.lean, self.dashboards))
        (self.folder / "home").mkdir(exist_ok=True)
        (self.folder / "tmp").mkdir(exist_ok=True)
        settings = asdict(self) | {
            "port": port,
            "api_port": api_port,
            "prefix": prefix,
            "service": SERVICE,
            "python": python,
            "hiding": self._hiding(python),
            "arrive": self.workers if self.arrive is None else min(self.arrive, self.workers),
            "db_key": base64.b64encode(os.urandom(32)).decode(),
            "worker_env": {**self.gpus.env, **self.worker_env},
            "image_env": {
                "HOME": self.folder / "home",
                "PATH": f"{python.parent}{os.pathsep}{os.defpath}",
                "DASK_TEMPORARY_DIRECTORY": self.folder / "tmp",
                **(LEAN if "LEAN_PYTHON" in os.environ else {}),
            },
        }
        (self.folder / "settings.json").write_text(json.dumps(settings, default=str))
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._ledger.kill("server", "proxy", "scheduler", "nanny")
        self._server.communicate()

    def clusters(self) -> list[str]:
        """The names of the clusters that are starting, running or not yet fully stopped."""
        return sorted(self._get("clusters/?status=pending,running,stopping"))

    def cluster_options(self, name: str) -> dict:
        """The options that a cluster was started with, even after it has stopped."""
        return self._get(f"clusters/{name}")["options"]

    def scheduler_pids(self) -> list[int]:
        return [pid for _, pid in self._ledger.live("scheduler")]

    def nanny_pids(self) -> dict[int, int]:
        """By GPU index. Killing one loses the whole worker, and the gateway starts another."""
        return dict(self._ledger.live("nanny"))

    def worker_pids(self) -> dict[int, int]:
        """By GPU index. Killing one makes its nanny start another, under the same name."""
        pids = {}
        for index, nanny in self.nanny_pids().items():
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in psutil.Process(nanny).children():
                    if "resource_tracker" not in " ".join(child.cmdline()):
                        pids[index] = child.pid
        return pids

    def restart(self) -> None:
        """SIGKILL the server and its proxy, and start them again. Clusters live on."""
        self.kill()
        self.start()

    def kill(self) -> None:
        """The first half of `restart`, for an outage as long as a test likes."""
        self._ledger.kill("server", "proxy", descendants=False)
        self._server.communicate()

    def start(self) -> None:
        """The second half of `restart`."""
        module = "tests.standins.gateway_server"
        with (self.folder / "gateway.log").open("ab") as log:
            self._server = subprocess.Popen(
                [sys.executable, "-m", module, self.folder / "settings.json"],
                cwd=Path(__file__).parents[2],
                env=os.environ | (LEAN if self.lean else {}),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._ledger.add(self._server.pid, "server")
        wait_for_gateway(self._server, self.address, self.folder / "gateway.log")

    def _hiding(self, python: Path) -> list[str]:
        """The words before the command of a scheduler or worker that hide the notebook's files."""
        if reason := mounts.why_unavailable():
            problem = (
                "The stand-in gateway's workers can see your files, as no hub's workers do, "
                f"because this machine allows no mount namespace ({reason}). "
                "Run as root, or allow unprivileged user namespaces."
            )
            if os.environ.get("CI") == "true":
                raise RuntimeError(problem)
            warnings.warn(problem, stacklevel=3)
            return []
        for folder in self.shared:
            folder.mkdir(parents=True, exist_ok=True)
        notebook = [Path.home(), Path.cwd(), Path(__file__).parents[2], Path(tempfile.gettempdir())]
        image = [Path(sys.prefix), Path(sys.base_prefix), python.resolve().parents[1]]
        return mounts.hiding([*notebook, *self.hidden], [self.folder, *image, *self.shared])

    def _get(self, path: str) -> dict:
        login = base64.b64encode(f"{getpass.getuser()}:{self.password or ''}".encode()).decode()
        return get_json(f"{self.address}/api/v1/{path}", Authorization=f"Basic {login}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--dir", type=Path, required=True, help="a new or empty folder")
    parser.add_argument(
        "--shared", type=Path, action="append", default=[], help="a folder that workers can see"
    )
    parser.add_argument("--no-dashboards", dest="dashboards", action="store_false")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Gateway(args.dir, args.workers, shared=args.shared, dashboards=args.dashboards) as gateway:
        facts = {
            "address": gateway.address,
            "user": getpass.getuser(),  # for Basic authentication, with any password
            "profiles": gateway.profiles,
            "gpus": str(gateway.gpus.folder),
            "uuids": gateway.gpus.uuids,
        }
        print(json.dumps(facts), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
