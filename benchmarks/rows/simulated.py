"""The real engine, event store and journal, with workers that end each trial at once."""

import asyncio
import os
import socket
import time
from pathlib import Path

from jupyter_gpufarm.core import messages as m
from jupyter_gpufarm.core.scheduling.pool import Pool
from jupyter_gpufarm.farm.cluster.events import EventStore
from jupyter_gpufarm.farm.sweeps.open_sweeps import Due, OpenSweep, OpenSweeps
from jupyter_gpufarm.owner import Owner
from jupyter_gpufarm.remote.wire.protocol import Ended
from jupyter_gpufarm.store.home import Home
from jupyter_gpufarm.store.lease import Lease
from tests import specs

from ..run import Run

_BATCH = 16  # the ends in one answer of the relay, which share a write to the journal
_ENDED: Ended = {
    "key": "",
    "age": 0,
    "type": "ended",
    "outcome": "done",
    "files": 0,
    "stored": False,
    "warnings": [],
}


def measure(run: Run) -> None:
    for turn in run.rounds(long=True):
        sizes = run.size(1024, 32), run.size(100_000, 200)
        rate = asyncio.run(_simulate(run.folder / str(turn), *sizes))
        run.add("placements", rate)


async def _simulate(path: Path, gpus: int, trials: int) -> float:
    lease = Lease.acquire(path, Owner(socket.gethostname(), os.getpid(), "", None))
    assert lease is not None
    sweeps = OpenSweeps(lease)
    orders = sweeps.queues["pool"] = asyncio.Queue[Due]()
    events = EventStore(sweeps)
    spec = specs.spec("many", {"x": range(trials // 5)}, 5, max_gpus=gpus, maximize="value")
    folder = Home(path).create(spec, "upload")
    entry = sweeps.entries[spec.name] = OpenSweep(folder.load(), folder)
    sweeps.engine.pools["pool"] = Pool(specs.profile(max_gpus=gpus), cluster="cluster")
    sweeps.engine.open(entry.sweep, "pool")
    for number in range(gpus):  # one GPU each, which is the most work for placement
        sweeps.handle(m.WorkerJoined("pool", f"worker-{number}", [f"GPU-{number}"]))

    began = time.perf_counter()
    while entry.sweep.state == "running":
        for _ in range(min(_BATCH, orders.qsize())):
            trial = entry.sweep.trials[orders.get_nowait().key.split("/")[1]]
            metrics = {"value": trial.config + trial.seed / 7}
            await events.take({**_ENDED, "key": entry.key(trial), "metrics": metrics})
        sweeps.handle(m.Dispatch("pool"))
        sweeps.commit()
    seconds = time.perf_counter() - began
    lease.release()
    assert Home(path).folder(spec.name).load().counts["done"] == trials
    return trials / seconds
