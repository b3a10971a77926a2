"""What the engine is told about a pool's cluster, and how each of those events changes the pool.

The farm sends these to `Engine.handle`. It reads a `Pool`, and never assigns to one.
"""

from dataclasses import dataclass

from . import scaling
from .pool import Pool


@dataclass(frozen=True)
class PoolEvent:
    """An event about the cluster or the workers of the pool with this key."""

    pool: str


@dataclass(frozen=True)
class ClusterChanged(PoolEvent):
    """The pool has a new cluster, or with None has lost its cluster and all its workers."""

    cluster: str | None


@dataclass(frozen=True)
class WorkersGranted(PoolEvent):
    """The cluster has agreed to `count` workers. If `is_limit`, it allows no more."""

    count: int
    is_limit: bool = False


@dataclass(frozen=True)
class JobsWaiting(PoolEvent):
    """The batch system has said why the pending jobs have not started."""

    reason: str | None


@dataclass(frozen=True)
class Reserved(PoolEvent):
    """The user wants these workers, until they have been idle for `idle_limit` seconds."""

    workers: int
    idle_limit: float


class ReservationEnded(PoolEvent):
    """The user has stopped the cluster, or the reserved workers cannot be had."""


class KeepingEnded(PoolEvent):
    """No worker need stay for the next `gf.run`."""


class TasksRan(PoolEvent):
    """The user's own Dask client has used the cluster, so it is not idle."""


@dataclass(frozen=True)
class ReviewSize(PoolEvent):
    """Time has passed: decide on the next `scaling.Step`."""

    connected: bool


def apply(pool: Pool, event: PoolEvent, now: float) -> list[scaling.Step]:
    match event:
        case ClusterChanged():
            pool.cluster = event.cluster
            if event.cluster is None:
                pool.workers, pool.requested, pool.asked_at = {}, 0, None
                pool.kept = 0
        case WorkersGranted():
            pool.requested = event.count
            if event.is_limit:
                pool.ceiling = event.count
        case JobsWaiting() if pool.ceiling is None:  # a worker's own problem matters more
            pool.problem = event.reason
        case Reserved():
            pool.reserved, pool.idle_limit, pool.used_at = event.workers, event.idle_limit, now
        case ReservationEnded():
            pool.reserved = 0
        case KeepingEnded():
            pool.kept_until = now
        case TasksRan():
            pool.used_at = now
        case ReviewSize() if step := scaling.decide(pool, now, event.connected):
            if isinstance(step, scaling.Stop):  # the next cluster starts with a clean record
                pool.ceiling = pool.problem = None
            return [step]
    return []
