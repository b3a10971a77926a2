"""The relay: our part of the Dask scheduler. The server calls it, and it calls the agents."""
