"""Reads sweep files (ours, W&B's and FfDL's) and tables of configurations, for `capture`."""
