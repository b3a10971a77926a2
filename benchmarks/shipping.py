"""What the rows about files share: data to ship, one GPU, and its idle time between trials."""

import contextlib
import itertools
import os
import statistics
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_gpufarm.client.connection import Connection
from tests.e2e.rig import Rig
from tests.standins.gateway import Gateway
from tests.standins.ledger import wait_for
from tests.standins.s3 import s3_server

from . import farms, work
from .peers import futures
from .run import Run


class Idle(NamedTuple):
    """The seconds between two trials, and for how long the sweep went on after its last."""

    plain: float
    ours: float
    dask: float
    storing: float


@contextlib.contextmanager
def beside_data(folder: Path, files: int, size: int) -> Iterator[None]:
    """Work in a folder whose `data` has so many different files of this size."""
    for number in range(files):
        (part := folder / "data" / str(number // 500)).mkdir(parents=True, exist_ok=True)
        (part / f"{number}.bin").write_bytes(os.urandom(size))
    os.sync()  # or the first to be timed would pay for that
    with contextlib.chdir(folder):
        yield


@contextlib.contextmanager
def one_gpu(folder: Path) -> Iterator[tuple[Gateway, Rig]]:
    """Have `gf` use a running cluster of a real gateway, with one worker and one stand-in GPU."""
    with Gateway(folder / "gateway", 1, lean=False) as gateway:
        profile = {**gateway.profiles["t4"], "linger": 3600, "max_gpus": 1}
        with Rig(folder / "farm", {"t4": profile}) as rig:
            Connection(rig.home).send("POST", "clusters", {"profile": "t4", "workers": 1})
            wait_for(rig.devices, "the worker", 600)
            farms.warm_up()
            yield gateway, rig


def idle_times(run: Run, trials: int, files: int, size: int, long: bool = False) -> Iterator[Idle]:
    """Run trials that leave so many files of this size, with shipped data and S3, and without."""
    seconds = 0.1 if run.small else work.SLEEP
    nothing, outputs = ({"seconds": seconds, "files": n, "size": size} for n in (0, files))
    with (
        s3_server() as env,
        one_gpu(run.folder) as (gateway, _),
        beside_data(run.folder / "project", run.size(2000, 40), 250_000),
        futures.on_gateway(gateway.address) as client,
    ):
        client.run(lambda: os.environ.update(env))
        options = {"include": ["data"], "storage": "s3://scratch/farm", "secrets": list(env)}
        for _ in run.rounds(long):
            plain = _spans(trials, nothing)
            ours, over = _spans(trials, outputs, **options), time.time()
            # Slow uploads queue up, so this is from the first one's start to the last one's end.
            storing = (over - min(span["ended"] for span in ours)) / trials
            code = work.as_cell(work.saver)
            dask = [
                client.submit(code, x, url="scratch/dask", pure=False, **outputs).result()
                for x in range(2)
            ]
            yield Idle(_idle(plain), _idle(ours), _idle(dask), storing)


def _spans(trials: int, constants: Mapping[str, float], **options: Any) -> list[dict[str, float]]:
    _, sweep = farms.sweep(work.saver, trials, constants, **options)
    spans = [trial.metrics for trial in sweep.trials()]
    sweep.delete()
    return spans


def _idle(spans: Iterable[Mapping[str, float]]) -> float:
    """Average the gaps. A median would hide the few long ones of a queue that has filled up."""
    pairs = itertools.pairwise(sorted(spans, key=lambda span: span["began"]))
    return statistics.mean(later["began"] - earlier["ended"] for earlier, later in pairs)
