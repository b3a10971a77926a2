import json
import subprocess
import sys

from tests.standins.other_python import make_other_image

DESCRIBE = """
import importlib.util, json, sys, dask_gateway.scheduler_preload
print(json.dumps([sys.version_info.minor, bool(importlib.util.find_spec("jupyter_gpufarm"))]))
"""


def test_it_has_another_minor_version_and_dask_but_not_our_package(tmp_path):
    python = make_other_image(tmp_path)
    minor, has_ours = json.loads(subprocess.check_output([python, "-I", "-c", DESCRIBE]))
    assert minor != sys.version_info.minor
    assert not has_ours
