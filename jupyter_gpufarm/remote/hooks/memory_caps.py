"""Limits a trial that has a fraction of a GPU to that fraction of the GPU's memory.

Each cap applies only once the code itself starts CUDA. A cap that the user sets overrides ours.
A command may load this module in a Python as old as 3.9, so it imports little.
"""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from . import importing

_SHARE = "GPUFARM_GPU_SHARE"


def cap(share: float) -> None:
    """Cap this process, and the Pythons that it starts."""
    os.environ[_SHARE] = repr(float(share))
    os.environ.setdefault("CUPY_GPU_MEMORY_LIMIT", f"{share * 100:g}%")
    take_only_what_is_needed()  # two halves would not fit beside their CUDA contexts
    cap_libraries()


def take_only_what_is_needed() -> None:
    """Keep TensorFlow and JAX from taking most of the GPU's memory as they start."""
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def cap_libraries() -> None:
    importing.on_import({name: functools.partial(_cap_library, name) for name in _CAPS})


def _cap_library(name: str, module: Any) -> None:
    try:
        _CAPS[name](module, float(os.environ[_SHARE]))
    except Exception as error:  # two of them go through private names, which may change
        print(f"The GPU memory of {name} could not be capped: {error!r}", file=sys.stderr)


def _torch(torch: Any, share: float) -> None:
    # Defer the call: it starts CUDA, after which the trial's own forks could not use the GPU.
    torch.cuda._lazy_call(lambda: torch.cuda.set_per_process_memory_fraction(share, 0))


def _tensorflow(tensorflow: Any, share: float) -> None:
    # Avoid the public way, a logical device: it makes the common `set_memory_growth` an error.
    context = sys.modules["tensorflow.python.eager.context"].context()
    config = context._config or tensorflow.compat.v1.ConfigProto()
    config.gpu_options.per_process_gpu_memory_fraction = share
    context._config = config


def _jax(jax: Any, share: float) -> None:
    # Set this only after the import: the code may set the newer variable, and JAX refuses both.
    if "XLA_CLIENT_MEM_FRACTION" not in os.environ:
        os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", repr(share))


_CAPS = {"torch": _torch, "tensorflow": _tensorflow, "jax": _jax}
