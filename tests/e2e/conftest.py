import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest

import jupyter_gpufarm as gf
from tests.e2e.gate import Gate
from tests.e2e.rig import CPU, FORMATS, Rig, remove
from tests.standins.gateway import Gateway
from tests.standins.image import OFFLINE
from tests.standins.s3 import s3_server


@pytest.fixture(scope="session")
def _cpu_rig(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("farm"), env=OFFLINE)
    yield rig
    rig.stop()


@pytest.fixture(scope="module")
def cpu_farm(_cpu_rig):
    """Two CPU slots on this machine. All files share its server, and each begins with no sweeps."""
    with _cpu_rig.borrowed() as rig:
        yield rig


@pytest.fixture(scope="session")
def _gateway_rig(tmp_path_factory, volume):
    folder = tmp_path_factory.mktemp("gpu-farm")
    without = ["signac"]  # for the test of a missing package
    # Lightning and Transformers import these if they can, which takes seconds in each trial.
    without += ["matplotlib", "scipy", "sklearn", "torchvision"]
    settings = {"shared": [volume], "worker_env": OFFLINE, "without": without}
    with Gateway(folder / "gateway", 1, **settings) as gateway:
        rig = Rig(folder / "farm", {"t4": gateway.profiles["t4"] | {"linger": 60}}, OFFLINE)
        yield gateway, rig
        rig.stop()


@pytest.fixture
def gpu_farm(_gateway_rig):
    """A gateway and a rig that all files share. Its one worker stays up, and lacks signac."""
    gateway, rig = _gateway_rig
    with rig.borrowed():
        yield gateway, rig


@pytest.fixture
def stored(cpu_farm):
    """`stored(1, "finished")` opens a copy of that sweep of format 1, in `cpu_farm`."""
    sweeps = []

    def copy(version, name):
        staged = shutil.copytree(FORMATS[version - 1] / name, cpu_farm.folder / "staged")
        staged.rename(cpu_farm.home / name)
        sweeps.append(gf.get(name))
        return sweeps[-1]

    yield copy
    for sweep in sweeps:
        remove(sweep)


@pytest.fixture(scope="session")
def volume(tmp_path_factory):
    """The one folder that both a test and a gateway's workers see: `Gateway(shared=[volume])`."""
    return tmp_path_factory.mktemp("volume")


@pytest.fixture
def shared_path(volume):
    """Like `tmp_path`, for files through which a test talks to its trials."""
    return Path(tempfile.mkdtemp(dir=volume))


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def farm(stack, tmp_path):
    """`farm(profiles, env)` gives this test a home of its own."""

    def start(profiles=CPU, env=None):
        return stack.enter_context(Rig(tmp_path / "farm", profiles, env))

    return start


@pytest.fixture
def gateway_farm(stack, farm, tmp_path, volume):
    """`gateway_farm(workers, profile={...}, **gateway_settings)` gives a gateway and a rig."""

    def start(workers=2, profile=None, env=None, **settings):
        gateway = Gateway(tmp_path / "gateway", workers, shared=[volume], **settings)
        stack.enter_context(gateway)
        return gateway, farm({"t4": {**gateway.profiles["t4"], **(profile or {})}}, env)

    return start


@pytest.fixture
def gate(shared_path):
    gate = Gate(shared_path / "gate")
    yield gate
    gate.open()


@pytest.fixture
def s3():
    """The variables that lead to a new server with the bucket `scratch`."""
    with s3_server() as env:
        yield env
