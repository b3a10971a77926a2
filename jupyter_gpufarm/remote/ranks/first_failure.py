"""Finds which rank's failure caused the others to fail."""

from __future__ import annotations

import dataclasses
import re
from typing import NamedTuple

from ..job import Outcome

# What gloo, NCCL, MPI and TensorFlow say on the ranks that are left when another has died.
_PEER_GONE = re.compile(
    r"connection (closed|reset|refused)|broken pipe|socket closed|remote process|ncclRemoteError"
    r"|DistNetworkError|UnavailableError|AbortedError|coordination service|shut down by",
    re.IGNORECASE,
)


class Failure(NamedTuple):
    """How and when one rank failed."""

    rank: int | None  # None if it came before the ranks started
    at: float  # by this worker's monotonic clock
    outcome: Outcome


def first_cause(failures: list[Failure]) -> Outcome:
    """Pick the earliest failure that is not just a lost connection. The culprit may die last."""
    first = min(failures, key=lambda f: (bool(_PEER_GONE.search(f.outcome.error or "")), f.at))
    outcome = first.outcome
    where = "" if first.rank is None else f"Rank {first.rank}: "
    cause = outcome.cause or outcome.error  # the same failure on another rank is the same cause
    return dataclasses.replace(outcome, error=f"{where}{outcome.error}", cause=cause)
