"""`Sweep.prune`."""

from typing import Any


def prune(sweep: Any, keep: int) -> int:
    raise NotImplementedError
