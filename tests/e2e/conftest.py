import contextlib
import tempfile
from pathlib import Path

import pytest

from tests.e2e.gate import Gate
from tests.e2e.rig import CPU, Rig
from tests.standins.gateway import Gateway
from tests.standins.s3 import s3_server


@pytest.fixture(scope="module")
def cpu_farm(tmp_path_factory):
    """Two CPU slots on this machine, whose server and cluster a module's tests share."""
    with Rig(tmp_path_factory.mktemp("farm")) as rig:
        yield rig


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
    return lambda profiles=CPU, env=None: stack.enter_context(Rig(tmp_path / "farm", profiles, env))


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
