"""What IPython and the launcher form call in a kernel: the magics, completion and the bridge."""
