"""Decides what runs where, and what the results say, for `farm/`. It has no I/O and no clock."""
