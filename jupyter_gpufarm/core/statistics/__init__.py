"""Ranks, compares and thins the results of a sweep, for the rules and for `farm/views/`."""
