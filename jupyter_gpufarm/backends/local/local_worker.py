"""The worker of a local cluster as a step of a Slurm job. Its key comes on standard input."""

import asyncio
import json
import os
import signal
import sys
import tempfile
from typing import Any

import dask.config
from distributed import Worker

from ..dask_process import event_on, first_of, security_from
from .local_cluster import SETTINGS


async def work(order: dict[str, Any], folder: str) -> None:
    ended = event_on(signal.SIGTERM)
    async with Worker(
        order["scheduler"],
        security=security_from(order["cert"], order["key"]),
        dashboard=False,
        dashboard_address="127.0.0.1:0",
        memory_limit=0,
        nthreads=order["cores"],
        local_directory=folder,
        death_timeout=60,
    ) as worker:
        await first_of(ended.wait(), worker.finished())


if __name__ == "__main__":
    given = json.loads(sys.stdin.readline())
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(given["gpus"])
    with dask.config.set(SETTINGS), tempfile.TemporaryDirectory(prefix="gpufarm-local-") as scratch:
        asyncio.run(work(given, scratch))
