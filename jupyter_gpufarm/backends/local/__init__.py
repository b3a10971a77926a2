"""Runs trials on the server's own machine, or in the Slurm allocation that it was started from."""
