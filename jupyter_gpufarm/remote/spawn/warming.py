"""Imports the slow libraries in a template, and checks that it is still safe to fork."""

import gc
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterable

from ..trial import cuda

# Each library comes with what it would import in nearly every trial: the first optimizer imports
# torch._dynamo, which takes two seconds, and the first DataArray imports dask.array.
# TensorFlow and JAX start threads and look for GPUs at import, so they are not here. Nor is pyplot,
# since `matplotlib.use` acts differently once that is imported.
_FORK_SAFE = {
    "numpy": ("numpy.random",),
    "scipy": ("scipy.linalg", "scipy.sparse", "scipy.stats"),
    "pandas": (),
    "xarray": ("dask.array",),
    "sklearn": ("sklearn.datasets", "sklearn.metrics", "sklearn.model_selection"),
    "matplotlib": ("matplotlib.figure", "matplotlib.backends.backend_agg"),
    "PIL": ("PIL.Image",),
    "torch": ("torch._dynamo",),
    "torchvision": (),
}
# With this, a library that asks at import whether there is a GPU leaves the driver untouched.
_ASK_NVML = "PYTORCH_NVML_BASED_CUDA_CHECK"
_NEVER = 1_000_000


def fork_safe(imports: Iterable[str]) -> tuple[str, ...]:
    wanted = set(imports)
    return tuple(name for name in _FORK_SAFE if name in wanted)


def warm(libraries: Iterable[str]) -> bool:
    """Import `libraries`, and say whether this process is still safe to fork."""
    asked = _ASK_NVML in os.environ
    os.environ.setdefault(_ASK_NVML, "1")
    # Full collections find next to nothing among modules, and take a fifth of PyTorch's import.
    young, middle, oldest = gc.get_threshold()
    gc.set_threshold(young, middle, _NEVER)
    try:
        for library in libraries:
            for name in (library, *_FORK_SAFE[library]):
                if not importlib.util.find_spec(name.partition(".")[0]):
                    break  # a trial that needs it says what is missing
                importlib.import_module(name)
    except Exception:
        return False  # half imported; in a new interpreter the trial meets the real error
    finally:
        gc.set_threshold(*gc.get_threshold()[:2], oldest)
        if not asked:
            del os.environ[_ASK_NVML]
    threading = sys.modules.get("threading")
    if threading and threading.active_count() > 1:
        return False
    return _forget_gpu_count() and cuda.untouched()


def _forget_gpu_count() -> bool:
    """Clear PyTorch's cached count of the worker's GPUs. Return False if that can't be done."""
    torch = sys.modules.get("torch")
    if torch is None:
        return True
    if torch.version.hip or torch.cuda.is_initialized():  # we can't ask AMD's driver
        return False
    if hasattr(torch.cuda.device_count, "cache_clear"):  # before PyTorch 2.4
        torch.cuda.device_count.cache_clear()
    return True
