"""Freezes a function with all that it needs. `capture.request` calls `snapshot.snapshot`."""
