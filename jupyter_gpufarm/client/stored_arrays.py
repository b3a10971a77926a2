"""Loading the arrays that trials returned, from the sweep's folder or from `storage`."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..errors import GpuFarmWarning
from .outputs.files import PRUNED, OutputFiles

Arrays = dict[str, dict[str, Any]]  # by name, then by trial; each is plain or `Labelled`
_AT_ONCE = 8  # an object store answers each request slowly, but many at a time


def load(views: list[dict[str, Any]], outputs: Callable[[str], dict[str, Any]]) -> Arrays:
    """Read the arrays, warning of any that cannot be read. `outputs` locates a trial's files."""
    from .outputs.labelled import StoredLabels  # it imports NumPy, which launching does not need

    arrays: Arrays = {}
    problems: list[str] = []

    def read(view: dict[str, Any]) -> dict[str, Any]:
        files, labels, found = OutputFiles(outputs(view["id"])), None, {}
        for name, file in view["arrays"].items():
            try:
                labels = labels or StoredLabels(files.labels())
                found[name] = labels.put_on(name, files.array(file))
            except Exception as error:  # each kind of store has errors of its own
                problems.append(f"'{name}' of trial {view['id']} ({type(error).__name__}: {error})")
        return found

    having = [view for view in views if view["arrays"] and view["state"] == "done"]
    kept = [view for view in having if not view["pruned"]]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for view, found in zip(kept, pool.map(read, kept), strict=True):
            for name, array in found.items():
                arrays.setdefault(name, {})[view["id"]] = array
    if len(kept) < len(having):
        warnings.warn(
            f"The arrays of {len(having) - len(kept)} of {len(having)} trials are left out: they "
            f"were {PRUNED}.",
            GpuFarmWarning,
            stacklevel=3,
        )
    if problems:
        warnings.warn(
            f"{len(problems)} of the returned arrays could not be read and are left out, such as "
            f"{problems[0]}. For `storage`, this process needs its credentials too.",
            GpuFarmWarning,
            stacklevel=3,
        )
    return arrays
