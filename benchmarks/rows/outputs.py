"""A GPU's idle time between trials that leave thousands of small files in `storage`."""

from .. import shipping
from ..run import Run


def measure(run: Run) -> None:
    trials, files = run.size(4, 3), run.size(5000, 20)
    for idle in shipping.idle_times(run, trials, files, size=1000, long=True):
        run.add("added", idle.ours - idle.plain)
        run.add("storing", idle.storing)
        run.add("dask", idle.dask)
