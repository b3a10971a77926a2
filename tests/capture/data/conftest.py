"""A kernel and a worker that have the data libraries imported already, which saves seconds."""

import pytest

from tests.capture.conftest import Lab, start_sides

LIBRARIES = ("xarray", "zarr", "dask.dataframe", "dask.array", "distributed", "h5py", "s3fs")


@pytest.fixture(scope="session")
def data_sides(tmp_path_factory):
    yield from start_sides(tmp_path_factory, *LIBRARIES)


@pytest.fixture
def lab(tmp_path, data_sides):
    return Lab(tmp_path, data_sides)
