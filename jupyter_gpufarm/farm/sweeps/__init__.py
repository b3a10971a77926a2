"""Holds the sweeps in the server's memory, open or stored, for the rest of `farm/`."""
