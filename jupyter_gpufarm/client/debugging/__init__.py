"""Runs a trial's frozen code in the caller's process, for `Trial.debug` and `gpufarm debug`."""

from .rerun import debug

__all__ = ["debug"]
