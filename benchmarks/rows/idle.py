"""A GPU's idle time between trials that have data, `storage` and a few large outputs."""

from .. import shipping
from ..run import Run


def measure(run: Run) -> None:
    for idle in shipping.idle_times(run, run.size(8, 3), files=4, size=run.size(5_000_000, 1000)):
        run.add("plain", idle.plain)
        run.add("added", idle.ours - idle.plain)
        run.add("dask", idle.dask)
