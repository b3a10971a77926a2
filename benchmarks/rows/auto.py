"""`gpus_per_trial="auto"` on modelled GPUs, beside one trial a GPU and fractions picked by hand."""

import os
from typing import Any

from tests.e2e.rig import Rig
from tests.standins.gpus import StandInGpus

from .. import farms, work
from ..peers import futures
from ..run import Run

GPUS = 2
FRACTIONS = (4, 5, 6, 8)  # trials a GPU
# The part of each step that is on the GPU, and the part of its memory that a trial takes.
KINDS = {"fifth": (0.2, 0.05), "busy": (1.0, 0.05), "large": (0.2, 0.7)}


def measure(run: Run) -> None:
    gpus = StandInGpus(run.folder / "gpus", GPUS)
    gpus.model()
    env = {**gpus.env, "CUDA_VISIBLE_DEVICES": ",".join(gpus.uuids)}
    with (
        Rig(run.folder / "farm", {"gpu": {"backend": "local", "linger": 3600}}, env),
        futures.local(run.folder / "dask", GPUS) as client,
    ):
        for worker, uuid in zip(client.nthreads(), gpus.uuids, strict=True):
            client.run(_use_gpu, uuid, workers=[worker])
        for share in (1, *(1 / count for count in FRACTIONS)):  # a template for each
            farms.sweep(work.empty, GPUS, gpus_per_trial=share)
        for kind, (busy, memory) in (each for _ in run.rounds(long=True) for each in KINDS.items()):
            trials = run.size(64 if kind == "fifth" else 24, 8)
            given = {"gpus": str(gpus.folder), "busy": busy, "memory": memory}
            given["steps"] = run.size(20, 1)
            shares = [1 / count for count in FRACTIONS] if kind == "fifth" else [1]
            dask = futures.seconds(client, work.on_modelled_gpu, trials, **given)
            run.add(f"{kind}_dask", trials * 3600 / (dask * GPUS))
            run.add(f"{kind}_fixed", max(_an_hour(trials, given, share) for share in shares))
            run.add(f"{kind}_auto", _an_hour(trials, given, "auto"))


def _use_gpu(uuid: str) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = uuid


def _an_hour(trials: int, given: dict[str, Any], share: float | str) -> float:
    """Run a sweep, in which no trial may fail. Count its trials for each GPU-hour."""
    seconds, _ = farms.sweep(work.on_modelled_gpu, trials, given, gpus_per_trial=share, retries=0)
    return trials * 3600 / (seconds * GPUS)
