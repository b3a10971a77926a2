"""Rebuilds the object that a trial returned. This is the only place that unpickles a result."""

import base64
import functools
import io
import warnings
import zlib
from typing import IO, Any

from ...errors import GpuFarmError, GpuFarmWarning
from ...remote import values
from ...remote.results import layout, restoring
from .files import PRUNED, OutputFiles


def result_of(view: dict[str, Any], files: OutputFiles) -> Any:
    """Return the result of a trial. `view` is the server's, with where the result is."""
    trial, kept = f"Trial {view['id']}", view["result"]
    if view["state"] == "failed":
        raise GpuFarmError(f"{trial} failed, so it has no result: {view['error']}")
    if view["state"] != "done":
        raise GpuFarmError(f"{trial} is {view['state']}, so it has no result.")
    if kept and "lost" in kept:
        raise GpuFarmError(
            f"{trial} is done, but its result was not kept: {kept['lost']}. Return plain data in "
            "its place, or save it under gf.trial().output_dir."
        )
    if kept and "json" in kept:
        return _scalars(kept)
    if view["pruned"] and (view["arrays"] or "in_outputs" in (kept or ())):
        raise GpuFarmError(f"The result of trial {view['id']} was {PRUNED}.")
    try:
        return _unpickled(view, files) if kept else _rebuilt(view, files)
    except GpuFarmError:
        raise
    except Exception as error:  # a pickle may raise anything, and each store has its own errors
        raise GpuFarmError(
            f"The result of trial {view['id']} cannot be loaded here: {_explained(error)}"
        ) from error


def _scalars(kept: dict[str, Any]) -> Any:
    import numpy as np

    whole = {"": values.decode(kept["json"])}
    for keys, dtype in kept.get("dtypes", ()):
        holder, last = whole, ""
        for key in keys:
            holder, last = holder[last], key
        holder[last] = np.dtype(dtype).type(holder[last])
    return whole[""]


def _unpickled(view: dict[str, Any], files: OutputFiles) -> Any:
    labels = functools.cache(files.labels)

    def open_pickle(name: str) -> IO[bytes]:
        if "pickles" not in view["result"]:
            return files.open(layout.PICKLES[name])
        return io.BytesIO(zlib.decompress(base64.b64decode(view["result"]["pickles"][name])))

    def read_array(kind: str, name: str) -> Any:
        return files.array(view["arrays"][name]) if kind == "array" else labels()[name]

    with open_pickle("value") as file:
        value, said = restoring.load(file, lambda: open_pickle("classes"), read_array)
    for text in said:
        warnings.warn(text, GpuFarmWarning, stacklevel=4)
    return value


def _rebuilt(view: dict[str, Any], files: OutputFiles) -> Any:
    """Give what a trial of format 1 or 2 has left: its metrics and arrays."""
    parts = {name: values.decode(value) for name, value in view["metrics"].items()}
    parts |= {name: files.array(file) for name, file in view["arrays"].items()}
    before = f"Trial {view['id']} ran before results were kept whole"
    if not parts:
        raise GpuFarmError(f"{before}, and has no metrics or arrays. Launch it again.")
    warnings.warn(
        f"{before}. This is rebuilt from its metrics, reported ones too, and its arrays, without "
        "labels. Any other object that it returned is missing.",
        GpuFarmWarning,
        stacklevel=4,
    )
    return parts["value"] if list(parts) == ["value"] else parts


def _explained(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"it needs the package '{error.name}'. Install the version that the trial had."
    if isinstance(error, restoring.OtherPython):
        return f"{error}. Load it with the trial's version."
    if type(error) is LookupError:
        return f"{error}."
    words = f"{type(error).__name__}: {error}".rstrip(".")
    if isinstance(error, OSError):
        return f"{words}. For `storage`, this process needs its credentials too."
    return f"{words}. Check that this process has the versions of the packages that the trial had."
