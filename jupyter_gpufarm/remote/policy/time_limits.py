"""Tells whether a worker whose batch job will be ended should take another trial."""

_MARGIN = 1.1  # the next attempt may take this many times the longest so far
_START_AND_END = 15.0  # seconds
_AS_NEW = 0.9  # a worker with this share of its lifetime left takes any trial
_AS_NEW_WITH_CHECKPOINTS = 0.5  # the same, for a trial that can go on elsewhere


def lasts(left: float, lifetime: float, longest: float, saves_checkpoints: bool) -> bool:
    """Tell whether a trial would end in time, or else no new worker would do better."""
    as_new = lifetime * (_AS_NEW_WITH_CHECKPOINTS if saves_checkpoints else _AS_NEW)
    return left >= min(longest * _MARGIN + _START_AND_END, as_new)
