"""Stored pickles and commands name these, so they are part of format 1. Only ever add to them."""

import importlib
import re
from pathlib import Path

import pytest

import jupyter_gpufarm

STORED = {
    "reviving": "fill_cell fill_function in_working_folder main_namespace module_attribute "
    "module_namespace new_array new_cache new_cell new_function new_namespace new_storage "
    "new_typed_storage",
    "formulas": "evaluate",
    "current": "report trial Trial",
    "captured.files": "locate",
    "captured.readers": "map_array member open_file open_netcdf",
    "results.restoring": "code keras_object masked_array not_kept own_class rows same stored "
    "tensor",
    "ffdl": "main",  # a command runs it with `python -m`
}


@pytest.mark.parametrize("module", STORED)
def test_a_stored_name_still_imports_from_the_same_module(module):
    path = f"jupyter_gpufarm.remote.{module}"
    for name in STORED[module].split():
        assert getattr(importlib.import_module(path), name).__module__ == path


def test_each_constructor_that_capture_uses_is_listed():
    files = (Path(jupyter_gpufarm.__file__).parent / "capture").rglob("*.py")
    text = "\n".join(file.read_text() for file in files)
    for module in ("reviving", "captured.readers"):
        used = re.findall(rf"\b{module.rpartition('.')[2]}\.(\w+)", text)
        assert set(used) == set(STORED[module].split())
