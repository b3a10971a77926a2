"""How sweeps and GPUs show in a notebook. `Sweep` and the magics call it; it imports neither."""
