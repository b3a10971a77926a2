"""Mends and extends a sweep, which may freeze a new revision. `Sweep` and the CLI call it."""

from .commands import extend, keep, retry

__all__ = ["extend", "keep", "retry"]
