"""Queries a CUDA driver that is already loaded. Nothing here loads or initialises it."""

import ctypes
import importlib.util
import os
import sys
from contextlib import suppress

_SUCCESS = 0
_NOT_INITIALIZED = 3
_DRIVER, _IF_LOADED = b"libcuda.so.1", os.RTLD_NOLOAD | os.RTLD_LAZY
_dlopen = ctypes.CDLL(None).dlopen  # quicker than a CDLL that fails
_dlopen.restype = ctypes.c_void_p


def _loaded_driver() -> ctypes.CDLL | None:
    handle = _dlopen(_DRIVER, _IF_LOADED)
    return ctypes.CDLL(_DRIVER.decode(), handle=handle) if handle else None


def untouched() -> bool:
    """Say whether CUDA is uninitialised, so that a fork can still choose its own GPUs."""
    driver = _loaded_driver()
    if driver is None:
        return True
    try:
        return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) == _NOT_INITIALIZED)
    except AttributeError:
        return False


def holds_context() -> bool:
    """Say whether this process has a context on some GPU. Counting GPUs creates none."""
    driver = _loaded_driver()
    if driver is None:
        return False
    count, device, flags, active = (ctypes.c_int() for _ in range(4))
    context = ctypes.c_void_p()
    to = ctypes.byref
    with suppress(AttributeError):
        if driver.cuDeviceGetCount(to(count)) != _SUCCESS:
            return False
        for index in range(count.value):
            driver.cuDeviceGet(to(device), index)
            driver.cuDevicePrimaryCtxGetState(device, to(flags), to(active))
            if active.value:
                return True
        driver.cuCtxGetCurrent(to(context))  # PyCUDA and others make contexts of their own
    return bool(context.value)


def cpu_build() -> str | None:
    """Return the name and version of an imported framework that cannot use a GPU."""
    if not ("torch" in sys.modules or "tensorflow" in sys.modules or "jax" in sys.modules):
        return None
    # A module of the user's may have one of these names, and none of these attributes.
    with suppress(KeyError, AttributeError):
        torch = sys.modules["torch"]
        if not torch.version.cuda and not torch.version.hip:
            return f"PyTorch {torch.__version__}"
    with suppress(KeyError, AttributeError):
        tensorflow = sys.modules["tensorflow"]
        if not tensorflow.test.is_built_with_gpu_support():
            return f"TensorFlow {tensorflow.__version__}"
    with suppress(KeyError, AttributeError, ValueError):
        jax = sys.modules["jax"]
        if importlib.util.find_spec("jax_plugins") is None:
            return f"JAX {jax.__version__}"
    return None
