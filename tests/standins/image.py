"""A Python environment like a worker's image: our dependencies, but not our package."""

import os
import sysconfig
import venv
from collections.abc import Sequence
from pathlib import Path

# Jupyter's settings that turn off the extensions that no test uses.
LEAN_JUPYTER = Path(__file__).with_name("lean_jupyter")
# Slows Dask's own measurements, which cost each idle process 2% of a core.
QUIET = {
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "5s",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "2s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}
# Keep the libraries that the tests use from calling their makers, or a cloud's metadata address.
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_MODE": "offline",
}
# For servers that reach only this machine. Reading the public CAs is a seventh of their start.
LEAN = {"LEAN_PYTHON": "1", "OPENBLAS_NUM_THREADS": "1", "SSL_CERT_FILE": os.devnull}
_QUICK = {"DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD": "fork", "OPENBLAS_NUM_THREADS": "1"}
_LEAN = f"""
import atexit, gc, os
gc.set_threshold(1_000_000, 20, 100)
if "DASK_GATEWAY_API_URL" in os.environ:  # in a scheduler or a worker, and not in a trial
    atexit.register(gc.freeze)
    os.environ.update({QUIET | _QUICK!r} | os.environ)
"""


def make_image(
    folder: Path, without: Sequence[str] = (), lean: bool = True, dashboards: bool = False
) -> Path:
    """Make a venv of links to this interpreter's packages, and return its python.

    `without` names more to leave out, as the beginnings of names in site-packages.
    With `lean`, Dask's processes take half the CPU time: they measure themselves and collect
    garbage less often, a nanny forks its worker, and dashboards are off unless asked for.
    """
    if lean and not dashboards:
        without = [*without, "bokeh", "jupyter_server_proxy"]
    venv.create(folder, symlinks=True)
    target = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        # An editable install is a .pth file, and other .pth files run code at every start.
        hidden = entry.suffix == ".pth" or "gpufarm" in entry.name or entry.name == "__pycache__"
        link = target / entry.name
        if not (hidden or entry.name.startswith(tuple(without)) or link.exists()):
            link.symlink_to(entry)
    if lean:
        (target / "sitecustomize.py").write_text(_LEAN)
    return folder / "bin" / "python"
