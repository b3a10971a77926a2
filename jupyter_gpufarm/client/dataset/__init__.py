"""Builds the Dataset of `Sweep.to_xarray`, in a form that netCDF and Zarr can hold unchanged."""
