"""What the engine is told about a pool's cluster, and how each of those events changes the pool.

The farm sends these. It reads a `Pool`, and never assigns to one.
"""

from __future__ import annotations

from dataclasses import dataclass

from . import scaling
from .pool import Pool


@dataclass(frozen=True)
class ClusterChanged:
    """The pool has a new cluster, or None. The workers of the old one are gone."""

    pool: str
    cluster: str | None


@dataclass(frozen=True)
class WorkersGranted:
    """The cluster has agreed to `count` workers. If `is_limit`, it allows no more."""

    pool: str
    count: int
    is_limit: bool = False


@dataclass(frozen=True)
class JobsWaiting:
    pool: str
    reason: str | None  # what the batch system says about the jobs that have not started


@dataclass(frozen=True)
class Reserved:
    """The user wants these workers, until they have been idle for `idle_limit`."""

    pool: str
    workers: int
    idle_limit: float


@dataclass(frozen=True)
class TasksRan:
    """The user's own Dask client has used the cluster, so it is not idle."""

    pool: str


@dataclass(frozen=True)
class ReviewSize:
    """Time has passed: decide on the next `scaling.Step`."""

    pool: str
    connected: bool


PoolEvent = ClusterChanged | WorkersGranted | JobsWaiting | Reserved | TasksRan | ReviewSize


def apply(pool: Pool, event: PoolEvent, now: float) -> list[scaling.Step]:
    match event:
        case ClusterChanged():
            pool.cluster = event.cluster
            if event.cluster is None:
                pool.workers, pool.requested, pool.asked_at = {}, 0, None
        case WorkersGranted():
            pool.requested = event.count
            if event.is_limit:
                pool.ceiling = event.count
        case JobsWaiting() if pool.ceiling is None:  # a worker's own problem matters more
            pool.problem = event.reason
        case Reserved():
            pool.reserved, pool.idle_limit, pool.used_at = event.workers, event.idle_limit, now
        case TasksRan():
            pool.used_at = now
        case ReviewSize() if step := scaling.decide(pool, now, event.connected):
            return [step]
    return []
