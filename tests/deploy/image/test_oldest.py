"""The core of the suite, with every dependency at its lower bound, on a second Python."""

import hashlib
import json
import os
import shutil

import pytest

from tests.deploy.image.commands import CACHE, ROOT, run
from tests.deploy.image.oldest import PANGEO, lower_bounds, pins
from tests.programs import require
from tests.standins.other_python import VERSIONS, find_python

pytestmark = pytest.mark.timeout(3600)

# With the newest Bokeh, this Dask raises as it closes a scheduler or a worker.
TOOLS = ["bokeh==3.8.*", "dask-labextension", "hypothesis", "pytest", "pytest-timeout"]
# All that speaks to Dask, the gateway or Jupyter, less the tests that need a framework.
CORE = {
    "tests/e2e/test_gateway.py": "not another_python",
    "tests/e2e/test_clusters.py": "",
    "tests/e2e/test_recovery.py": "not pytorch",
    "tests/e2e/test_server.py": "",
    "tests/e2e/test_api.py": "",
    "tests/e2e/test_magics.py": "",
}


@pytest.fixture(scope="module")
def python(wheel):
    server = f"dask-gateway-server[local]=={PANGEO['dask-gateway']}"
    wanted = [*pins(lower_bounds()), server, *TOOLS]
    folder = CACHE / "oldest"
    python, stamp = folder / "bin" / "python", folder / "installed"
    key = hashlib.sha256(" ".join(wanted).encode()).hexdigest()
    if not (stamp.exists() and stamp.read_text() == key):
        shutil.rmtree(folder, ignore_errors=True)
        run(find_python(VERSIONS), "-m", "venv", folder)
        run(python, "-m", "pip", "install", *wanted)
        stamp.write_text(key)
    run(python, "-m", "pip", "install", "--no-deps", "--force-reinstall", wheel)
    return python


def test_these_are_the_versions_of_pangeo_and_they_satisfy_our_wheel(python):
    listed = json.loads(run(python, "-m", "pip", "list", "--format", "json"))
    versions = {each["name"].replace("_", "-"): each["version"] for each in listed}
    for name, version in PANGEO.items():
        assert f"{versions[name]}.".startswith(f"{version}."), name
    run(python, "-m", "pip", "check")


@pytest.mark.parametrize("file", CORE)
def test_the_core_of_the_suite_passes(python, file):
    env = {**os.environ, "CI": "true", "PATH": f"{python.parent}:{os.environ['PATH']}"}
    options = ["-q", "-p", "no:cacheprovider", "--timeout", "900", "-k", CORE[file]]
    print(run(python, "-m", "pytest", *options, file, cwd=ROOT, env=env))


def test_the_sidebar_drives_a_gateway_in_that_jupyterlab(python):
    env = {**os.environ, "CI": "true", "GPUFARM_TEST_PYTHON": str(python)}
    said = run(require("npm"), "run", "test:ui", "--", "clusters.spec.ts", cwd=ROOT, env=env)
    assert " passed" in said
