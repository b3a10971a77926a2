"""Finds the library options that differ from their defaults and can change a result."""

import functools
import runpy
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

from ...remote.captured.settings import Change

_PLAIN = (bool, int, float, str, type(None))
_NUMPY = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
_TORCH = {
    "backends.cudnn.enabled": True,
    "backends.cudnn.benchmark": False,
    "backends.cudnn.deterministic": False,
    "backends.cudnn.allow_tf32": True,
    "backends.mkldnn.enabled": True,
    "backends.cuda.matmul.allow_fp16_reduced_precision_reduction": True,
    "backends.cuda.matmul.allow_bf16_reduced_precision_reduction": True,
    "backends.fp32_precision": "none",
}
# Once one of these is set, PyTorch refuses to tell its older flags for the same thing.
_TORCH_PRECISIONS = ("cuda.matmul", "cudnn.conv", "cudnn.rnn")
_TORCH_ATTENTION = ("flash", "mem_efficient", "math")
_KERAS = {"floatx": "float32", "epsilon": 1e-7, "image_data_format": "channels_last"}
_JAX = {
    "jax_enable_x64": False,
    "jax_default_matmul_precision": None,
    "jax_debug_nans": False,
    "jax_debug_infs": False,
    "jax_disable_jit": False,
    "jax_numpy_rank_promotion": "allow",
    "jax_default_prng_impl": "threefry2x32",
}


def changed_options() -> dict[str, list[Change]]:
    """Give what a trial must do to each library to have it as it is here."""
    changes: dict[str, list[Change]] = {}
    for name, read in _READERS.items():
        if (library := sys.modules.get(name)) is None:
            continue
        # A version of the library may lack an option. The launch must not fail for that.
        with suppress(AttributeError), warnings.catch_warnings(action="ignore"):
            for change in read(library):
                changes.setdefault(name, []).append(change)
    return changes


def dropped_options() -> Iterator[str]:
    """Warn of the settings that would do harm on a worker, or that cannot be sent."""
    dropped = []
    if torch := sys.modules.get("torch"):
        if not torch.is_grad_enabled():
            dropped.append("torch.set_grad_enabled(False)")
        if getattr(torch, "get_default_device", None) and torch.get_default_device().type != "cpu":
            dropped.append("torch.set_default_device()")
    if (numpy := sys.modules.get("numpy")) and {"call", "log"} & set(numpy.geterr().values()):
        dropped.append("np.seterrcall()")
    for name in dropped:
        yield f"{name} is in force here, but not in trials. If they need it, call it in your code."


def _differing(now: Mapping[str, Any], default: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in now.items() if type(v) in _PLAIN and v != default.get(k)}


def _numpy(numpy: Any) -> Iterator[Change]:
    modes = _differing(numpy.geterr(), _NUMPY)
    if modes := {name: mode for name, mode in modes.items() if mode not in ("call", "log")}:
        yield "seterr", (), modes


def _torch(torch: Any) -> Iterator[Change]:
    if torch.get_default_dtype() is not torch.float32:
        yield "set_default_dtype", (str(torch.get_default_dtype()).removeprefix("torch."),), {}
    if torch.are_deterministic_algorithms_enabled():
        warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
        yield "use_deterministic_algorithms", (True,), {"warn_only": warn_only}
    if torch.is_anomaly_enabled():
        yield "autograd.set_detect_anomaly", (True,), {}
    uses_precisions = False
    try:  # this also tells of `backends.cuda.matmul.allow_tf32`
        if (precision := torch.get_float32_matmul_precision()) != "highest":
            yield "set_float32_matmul_precision", (precision,), {}
    except RuntimeError:
        uses_precisions = True
    for name, default in _TORCH.items():
        try:
            if (value := attrgetter(name)(torch)) != default:
                yield name, (value,), None
        except RuntimeError:
            uses_precisions = True
        except AttributeError:
            continue
    for name in _TORCH_PRECISIONS if uses_precisions else ():
        attribute = f"backends.{name}.fp32_precision"
        yield attribute, (attrgetter(attribute)(torch),), None
    for name in _TORCH_ATTENTION:
        if not getattr(torch.backends.cuda, f"{name}_sdp_enabled")():
            yield f"backends.cuda.enable_{name}_sdp", (False,), {}


def _pandas(pandas: Any) -> Iterator[Change]:
    for name, option in pandas._config.config._registered_options.items():
        # Not "compute.", which Dask changes when it is imported.
        if name.startswith(("mode.", "future.")):
            value = pandas.get_option(name)
            if _differing({name: value}, {name: option.defval}):
                yield "set_option", (name, value), {}


def _xarray(xarray: Any) -> Iterator[Change]:
    options = _differing(dict(xarray.get_options()), _xarray_defaults())
    if options := {k: v for k, v in options.items() if not k.startswith("display_")}:
        yield "set_options", (), options


@functools.cache
def _xarray_defaults() -> Any:
    """Run xarray's module of options afresh, since it keeps no copy of its defaults."""
    return runpy.run_module("xarray.core.options")["OPTIONS"]


def _dask(dask: Any) -> Iterator[Change]:
    config = dask.config
    sections = ("array", "dataframe", "optimization")  # the others describe this machine's cluster
    default = config.merge(*config.defaults, config.collect())
    now, before = ({k: each.get(k, {}) for k in sections} for each in (config.config, default))
    options = _differing(_flat(now), _flat(before))
    scheduler = config.get("scheduler", None)
    if scheduler in ("sync", "synchronous", "single-threaded", "threads", "threading"):
        options["scheduler"] = scheduler
    if options:
        yield "config.set", (options,), {}


def _flat(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = prefix + key.replace("_", "-")
        flat |= _flat(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _sklearn(sklearn: Any) -> Iterator[Change]:
    options = _differing(sklearn.get_config(), sklearn._config._global_config)
    if options := {k: v for k, v in options.items() if k not in ("display", "print_changed_only")}:
        yield "set_config", (), options


def _keras(keras: Any) -> Iterator[Change]:
    for name, default in _KERAS.items():
        if (value := getattr(keras.backend, name)()) != default:
            yield f"backend.set_{name}", (value,), {}
    # Asking for the policy with `global_policy()` would fix it at the present `floatx`.
    policy = keras.src.backend.common.global_state.get_global_attribute("dtype_policy")
    if policy is not None and policy.name != keras.backend.floatx():
        yield "mixed_precision.set_global_policy", (policy.name,), {}


def _jax(jax: Any) -> Iterator[Change]:
    for name, value in _differing({name: getattr(jax.config, name) for name in _JAX}, _JAX).items():
        yield "config.update", (name, value), {}


def _tensorflow(tensorflow: Any) -> Iterator[Change]:
    if not tensorflow.config.experimental.tensor_float_32_execution_enabled():
        yield "config.experimental.enable_tensor_float_32_execution", (False,), {}
    if tensorflow.config.functions_run_eagerly():
        yield "config.run_functions_eagerly", (True,), {}
    if sys.modules["tensorflow.python.framework.config"].is_op_determinism_enabled():
        yield "config.experimental.enable_op_determinism", (), {}


_READERS: dict[str, Callable[[Any], Iterator[Change]]] = {
    "numpy": _numpy,
    "torch": _torch,
    "pandas": _pandas,
    "xarray": _xarray,
    "dask": _dask,
    "sklearn": _sklearn,
    "keras": _keras,
    "jax": _jax,
    "tensorflow": _tensorflow,
}
