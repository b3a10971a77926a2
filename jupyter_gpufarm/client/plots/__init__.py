"""Figures fit to print, for `Sweep.plot`. Only this folder imports matplotlib."""
