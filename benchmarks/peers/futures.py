"""Dask futures: trials share the workers' processes, and nothing is recorded."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster

from .. import work
from ..run import SLOTS


@contextlib.contextmanager
def local(folder: Path, workers: int = SLOTS) -> Iterator[Client]:
    with (
        LocalCluster(
            host="127.0.0.1",
            n_workers=workers,
            threads_per_worker=1,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(folder),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        seconds(client, work.empty, 2 * SLOTS)
        yield client


@contextlib.contextmanager
def on_gateway(address: str) -> Iterator[Client]:
    """A client of the one cluster that the gateway runs."""
    import dask_gateway

    gateway = dask_gateway.Gateway(address)  # it closes when collected, and only once without error
    [report] = gateway.list_clusters()
    with gateway.connect(report.name).get_client(set_as_default=False) as client:
        seconds(client, work.empty, 2 * SLOTS)
        yield client


def seconds(client: Client, function: Callable[..., Any], trials: int, **constants: Any) -> float:
    code, began = work.as_cell(function), time.perf_counter()
    futures = client.map(code, range(trials), pure=False, **constants)
    found = client.gather(futures)
    spent = time.perf_counter() - began
    assert found == list(range(trials))
    client.cancel(futures)  # or its clearing up would fall into the next contender's time
    time.sleep(0.3)
    return spent
