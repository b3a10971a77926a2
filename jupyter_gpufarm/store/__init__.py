"""Keeps sweep folders and their journals for `farm/`, and the lease that gives them one writer."""
