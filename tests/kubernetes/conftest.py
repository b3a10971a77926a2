import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.conftest import gate, shared_path, volume  # noqa: F401
from tests.kubernetes import control_plane
from tests.kubernetes.api import Api
from tests.programs import require
from tests.standins.image import LEAN
from tests.standins.ledger import wait_for


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    """The folder of the installation that world.py runs. It holds every log."""
    for program in ("ip", "mount", "cc"):
        require(program)
    unshare = [require("unshare"), "--net", "--mount", *["--map-root-user"] * (os.getuid() != 0)]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs the right to make a network namespace")
    control_plane.install()
    folder = tmp_path_factory.mktemp("k8s")
    # None of the caller's proxies, tokens, or Kubernetes, Jupyter and Dask settings.
    env = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONPATH": Path(__file__).parents[2]}
    ours = [os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "mnt")]
    command = [*unshare, sys.executable, "-m", "tests.kubernetes.world", *ours]
    with (
        (folder / "world.log").open("ab") as log,
        subprocess.Popen(
            command,
            cwd=folder,
            env=env | LEAN,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        wait_for(lambda: (folder / "ready").exists() or process.poll(), "Kubernetes", 400)
        assert process.poll() is None, (folder / "world.log").read_text()
        yield folder


@pytest.fixture
def api(world):
    """Each test begins with one node, which has no GPU."""
    api = Api(world)
    yield api
    api.call("DELETE", "/api/v1/nodes?fieldSelector=metadata.name!=cpu")
