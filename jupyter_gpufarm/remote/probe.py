"""Collects facts about a worker, as the doctor's trial. The server judges them.

It is shipped as a user's script is, so it imports our package by name.
"""

import ctypes
import importlib.metadata
import importlib.util
import json
import os
import platform
import subprocess
import sys
from typing import Any

from jupyter_gpufarm.remote.gpu import devices, nvml

_LIMIT = 90  # seconds, for each framework
# Each prints its version, then whether it was built for GPUs, and then computes on one.
_FRAMEWORKS = {
    "torch": """import torch
print(torch.__version__, bool(torch.version.cuda or torch.version.hip), flush=True)
ones = torch.ones(8, 8, device="cuda")
assert (ones @ ones).sum().item() == 512
""",
    "tensorflow": """import tensorflow as tf
print(tf.__version__, tf.test.is_built_with_gpu_support(), flush=True)
tf.config.set_soft_device_placement(False)
with tf.device("/GPU:0"):
    assert float(tf.reduce_sum(tf.ones((8, 8)) @ tf.ones((8, 8)))) == 512
""",
    "jax": """import importlib.util, jax
print(jax.__version__, importlib.util.find_spec("jax_plugins") is not None, flush=True)
ones = jax.device_put(jax.numpy.ones((8, 8)), jax.devices("gpu")[0])
assert float((ones @ ones).sum()) == 512
""",
}


def _framework(program: str) -> dict[str, Any]:
    """Test a framework in its own process, so that a crash or a hang can be reported."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", program], capture_output=True, timeout=_LIMIT
        )
    except subprocess.TimeoutExpired:
        return {"version": None, "for_gpus": None, "error": f"no answer in {_LIMIT} s"}
    version, built = ([None, None, *done.stdout.decode(errors="replace").split()])[-2:]
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    said = [line for line in lines if "Error" in line] or lines or [f"status {done.returncode}"]
    error = said[-1][:200] if done.returncode else None
    return {"version": version, "for_gpus": built and built == "True", "error": error}


def _cuda_status() -> int | None:
    """Return 0 if CUDA starts, else its error code, or None without the driver's library."""
    try:
        return int(ctypes.CDLL("libcuda.so.1").cuInit(0))
    except OSError:
        return None


def _version(name: str) -> str | None:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return None


def look() -> dict[str, Any]:
    shm = os.statvfs("/dev/shm") if os.path.isdir("/dev/shm") else None
    present = [name for name in _FRAMEWORKS if importlib.util.find_spec(name)]
    has_gpu = bool(os.environ.get("CUDA_VISIBLE_DEVICES"))
    return {
        "python": platform.python_version(),
        "distributed": _version("distributed"),
        "gpus": [gpu.model for gpu in devices.discover()],
        "telemetry": importlib.util.find_spec("pynvml") is not None,
        "driver": nvml.Calls()("nvmlSystemGetDriverVersion"),
        "cuda": _cuda_status() if has_gpu else None,
        "shm": shm.f_blocks * shm.f_frsize if shm else 0,
        "frameworks": {name: _framework(_FRAMEWORKS[name]) for name in present if has_gpu},
    }


if __name__ == "__main__":
    print(json.dumps(look()))
