"""Gets Dask clusters from a Dask Gateway, a batch system or this machine, for `farm/`."""
