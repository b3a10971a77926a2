"""Tells `LocalPaths` how a trial reopens HDF5, NetCDF and NumPy files, which don't pickle."""

import os
import posixpath
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...remote.captured import readers
from ..functions.reductions import Call, Reduction, Unsendable
from .holders import by_class
from .shipping import DataSource

Locate = Callable[[DataSource], Any]  # gives what stands for the source's path on a worker

_IN_THE_FUNCTION = "Open it inside the function instead."
_FOR_READING = "Open it with mode='r'. To write, create a file inside the function."
_REFUSED = {
    "netCDF4.MFDataset": ("a netCDF4.MFDataset", "Use xarray.open_mfdataset instead."),
    "distributed.Future": (
        "data that lives on a Dask cluster, as after .persist() or client.scatter()",
        "Leave out .persist(), or bring the data here with .compute() or .result().",
    ),
}


def reduce(value: Any, locate: Locate) -> Reduction | None:
    """Say how a trial opens `value` again, or give None if it is no such object."""
    if refusal := by_class(value, _REFUSED):
        raise Unsendable(*refusal)
    reopen = by_class(value, _REOPENERS)
    return reopen(value, locate) if reopen else None


def memory_map(array: Any, locate: Locate) -> Reduction | None:
    """Say how a trial maps the same part of the file, or give None if the file may lack it."""
    whole = array
    while isinstance(whole.base, type(array)):
        whole = whole.base
    if whole.filename is None or whole.mode == "c" or not os.path.isfile(whole.filename):
        return None
    offset = whole.offset + array.ctypes.data - whole.ctypes.data
    path = locate(DataSource(os.path.abspath(whole.filename)))
    return readers.map_array, (path, array.dtype, array.shape, array.strides, offset)


def _source(path: Any, what: str) -> DataSource:
    if not isinstance(path, str) or not os.path.isfile(path):
        raise Unsendable(f"{what} that is closed, or is not on this disk", _IN_THE_FUNCTION)
    return DataSource(os.path.abspath(path))


def _hdf5_source(file: Any) -> DataSource:
    source = _source(file.filename if file and file.driver != "core" else None, "an HDF5 file")
    if file.mode != "r":
        raise Unsendable("an HDF5 file that is open for writing", _FOR_READING)
    return source


def _hdf5(value: Any, locate: Locate) -> Reduction:
    h5py = sys.modules["h5py"]
    source = _hdf5_source(value.file if value else None)
    _follow_links(source, value)
    arguments = ("h5py", "File", locate(source), {"mode": "r"})
    if isinstance(value, h5py.File):
        return readers.open_file, arguments
    return readers.member, (Call(readers.open_file, arguments), value.name)


def _follow_links(source: DataSource, node: Any) -> None:
    """Add the files of external links and virtual datasets. HDF5 fills in for a missing one."""
    h5py, names = sys.modules["h5py"], []

    def visit(name: str, link: Any) -> None:
        if isinstance(link, h5py.ExternalLink):
            names.append(link.filename)
        elif isinstance(link, h5py.HardLink) and getattr(node[name], "is_virtual", False):
            names.extend(each.file_name for each in node[name].virtual_sources())

    if isinstance(node, h5py.Group):
        node.visititems_links(visit)
    elif getattr(node, "is_virtual", False):
        names = [each.file_name for each in node.virtual_sources()]
    for name in dict.fromkeys(names):
        beside = os.path.join(os.path.dirname(node.file.filename), name)
        path = os.path.abspath(beside if os.path.isfile(beside) else name)
        if os.path.isfile(path) and path not in (source.path, *source.linked):
            source.linked.append(path)
            source.movable &= not os.path.isabs(name) and os.path.isfile(beside)
            with h5py.File(path, "r") as linked:
                _follow_links(source, linked)


def _h5netcdf(value: Any, locate: Locate) -> Reduction:
    if (root := value._root) is None:
        raise Unsendable("part of a NetCDF file that is closed", "Keep the file in a variable.")
    if value is not root:
        return readers.member, (root, value.name)
    source = _hdf5_source(root._h5file)
    options = {"mode": "r", "decode_vlen_strings": root.decode_vlen_strings}
    options["phony_dims"] = root._phony_dims_mode
    package = type(root).__module__.replace(".core", "")
    return readers.open_file, (package, type(root).__name__, locate(source), options)


def _netcdf_group(group: Any, locate: Locate) -> Reduction:
    if group.parent is not None:
        return readers.member, (group.parent, group.name)
    source = _source(group.filepath() if group.isopen() else None, "a NetCDF file")
    with suppress(RuntimeError, OSError):  # a file that is open for reading has nothing to flush
        group.sync()
    # Variables that were told not to mask or scale must stay so.
    changed = [each for each in _variables(group) if not all(_decoding(each).values())]
    settings = {posixpath.join(each.group().path, each.name): _decoding(each) for each in changed}
    return readers.open_netcdf, (locate(source), settings)


def _variables(group: Any) -> list[Any]:
    below = [each for child in group.groups.values() for each in _variables(child)]
    return [*group.variables.values(), *below]


def _decoding(variable: Any) -> dict[str, bool]:
    return {
        "set_auto_mask": bool(variable.mask),
        "set_auto_scale": bool(variable.scale),
        "set_always_mask": bool(variable.always_mask),
        "set_auto_chartostring": bool(variable.chartostring),
    }


def _npz(file: Any, locate: Locate) -> Reduction:
    source = _source(file.zip and file.zip.filename, "an .npz file")
    return readers.open_file, ("numpy", "load", locate(source), {"allow_pickle": file.allow_pickle})


_REOPENERS: dict[str, Callable[[Any, Locate], Reduction]] = {
    "h5py.HLObject": _hdf5,
    "h5netcdf.Group": _h5netcdf,
    "h5netcdf.BaseVariable": _h5netcdf,
    "netCDF4.Dataset": _netcdf_group,
    "netCDF4.Variable": lambda variable, _: (readers.member, (variable.group(), variable.name)),
    "numpy.NpzFile": _npz,
}
