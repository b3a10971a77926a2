"""The agent: our part of a Dask worker. It runs attempts and watches devices, for the relay."""
