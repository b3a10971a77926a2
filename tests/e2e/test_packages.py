"""`pip`, on a gateway's workers, from a folder of wheels and with no index."""

import subprocess
import sys

import pytest

import jupyter_gpufarm as gf
from tests.remote.agent.test_packages import make_wheel

pytestmark = pytest.mark.filterwarnings("ignore::jupyter_gpufarm.errors.GpuFarmWarning")


def which_six():
    import six

    return {"version": getattr(six, "VERSION", "the worker's"), "file": six.__file__}


def needs_signac():
    import signac

    return signac.__version__


def test_packages_are_installed_once_and_apart_from_the_workers_own(gpu_farm, shared_path):
    make_wheel(shared_path, "six", "99.0", "psutil")  # which the worker has, and no index
    env = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(shared_path)}

    sweep = gf.launch(which_six, seeds=3, pip=["six==99.0"], env=env)
    with pytest.warns(UserWarning, match=r"workers have six 99\.0 \(launched with 1\."):
        table = sweep.wait(180).to_pandas()
    assert set(table["version"]) == {"99.0"}
    assert table["file"].nunique() == 1
    assert gf.launch(which_six).wait(60).trials()[0].metrics["version"] == "the worker's"
    subprocess.run([sys.executable, "-c", "import six; six.PY3"], check=True)

    with pytest.raises(gf.GpuFarmError, match="pip could not install six==98"):
        gf.launch(which_six, pip=["six==98"], env=env).wait(120)
    with (
        pytest.warns(UserWarning, match=r"lack packages .* pip=\['signac=="),
        pytest.raises(gf.GpuFarmError, match=r"no package 'signac'.*pip="),
    ):
        gf.launch(needs_signac).wait(60)
