"""Loading the arrays that trials returned, from the sweep's folder or from `storage`."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..errors import GpuFarmWarning

Arrays = dict[str, dict[str, Any]]  # by name, then by trial
_AT_ONCE = 8  # an object store answers each request slowly, but many at a time


def load(views: list[dict[str, Any]], outputs: Callable[[str], dict[str, Any]]) -> Arrays:
    """Read the arrays, warning of any that cannot be read. `outputs` locates a trial's files."""
    arrays: Arrays = {}
    problems: list[str] = []

    def read(view: dict[str, Any]) -> dict[str, Any]:
        where, found = outputs(view["id"]), {}
        for name, file in view["arrays"].items():
            try:
                found[name] = _read(where, file)
            except Exception as error:  # each kind of store has errors of its own
                problems.append(f"'{name}' of trial {view['id']} ({type(error).__name__}: {error})")
        return found

    having = [view for view in views if view["arrays"] and view["state"] == "done"]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for view, found in zip(having, pool.map(read, having), strict=True):
            for name, array in found.items():
                arrays.setdefault(name, {})[view["id"]] = array
    if problems:
        warnings.warn(
            f"{len(problems)} of the returned arrays could not be read and are left out, such as "
            f"{problems[0]}. For `storage`, this process needs its credentials too.",
            GpuFarmWarning,
            stacklevel=3,
        )
    return arrays


def _read(where: dict[str, Any], file: str) -> Any:
    import fsspec
    from numpy.lib.format import read_array

    if where["url"] is not None:
        # Not fsspec.open, which would take a bracket in the path for a pattern.
        system, root = fsspec.core.url_to_fs(where["url"], **where["options"])
        opened = system.open(f"{root}/{file}", "rb")
    elif file in where["files"]:
        opened = open(where["files"][file], "rb")  # noqa: SIM115
    else:
        raise FileNotFoundError(f"{file} is not among its outputs")
    with opened as stream:
        return read_array(stream, allow_pickle=False)
