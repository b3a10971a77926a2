"""What a worker was granted by whatever started it."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from typing import Any

from dask.system import CPU_COUNT

from .. import walltime
from ..gpu import devices
from ..wire.protocol import Body

_AFTER_A_WARNING = 5.0  # within which Slurm's SIGTERM follows its SIGCONT
_UNWARNED = 1.0
_warned_until = 0.0


def _is_job() -> bool:
    """Whether a batch job was submitted for this worker, by us or by a gateway."""
    by_gateway = "SLURM_JOB_ID" in os.environ and "DASK_GATEWAY_API_TOKEN" in os.environ
    return by_gateway or "GPUFARM_JOB_STARTED" in os.environ


def cores(worker: Any) -> int:
    """All that it may use if something fences it in. If not, others may be on the same cores."""
    if _is_job():
        return int(worker.state.nthreads)  # as many as the job asked for
    fenced = "KUBERNETES_SERVICE_HOST" in os.environ or (os.cpu_count() or 1) > CPU_COUNT
    return int(CPU_COUNT if fenced else min(CPU_COUNT, worker.state.nthreads))


def about(worker: Any) -> Body:
    """For the `joined` event. It blocks, and comes before the search for devices."""
    facts: Body = {"name": str(worker.name), "address": worker.address}
    if _is_job():
        facts["expires"] = _end_of_job()
        if problem := _hide_gpus_of_others():
            facts["problem"] = problem
    return facts


def close_at_sigterm(worker: Any, stop_trials: Callable[[], None]) -> None:
    """A batch system signals every process of a job, and Dask's worker would just die of it."""

    def close() -> None:
        stop_trials()  # at once: what a trial returns because of that signal is not a result
        asyncio.ensure_future(worker.close(reason="the-job-is-ending"))  # noqa: RUF006

    def warn() -> None:
        global _warned_until
        _warned_until = time.monotonic() + _AFTER_A_WARNING

    if _is_job():
        with contextlib.suppress(RuntimeError):  # off the main thread
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, close)
            asyncio.get_running_loop().add_signal_handler(signal.SIGCONT, warn)


def doubt() -> float:
    """For how many seconds a trial that has just ended may turn out to have been cut short.

    A trial can get its SIGTERM, and return, before the worker gets its own. Slurm first sends
    SIGCONT to every process, so only other batch systems delay each result.
    """
    if "SLURM_JOB_ID" in os.environ:
        return max(0.0, _warned_until - time.monotonic())
    return _UNWARNED if _is_job() else 0.0


def _end_of_job() -> float | None:
    """Slurm knows best, since a directive or the site may have changed the walltime."""
    if job := os.environ.get("SLURM_JOB_ID"):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["squeue", "--noheader", "--format=%L", f"--jobs={job}"]
            said = subprocess.run(command, capture_output=True, text=True, timeout=20).stdout
            if (left := walltime.seconds(said)) is not None:
                return time.time() + left
    started, length = (os.environ.get(f"GPUFARM_JOB_{name}", "") for name in ("STARTED", "SECONDS"))
    return int(started) + int(length) if started.isdecimal() and length.isdecimal() else None


def _hide_gpus_of_others() -> str | None:
    """Unless the job was told which GPUs are its own, or sees no others, it may use none."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return None
    asked = int(os.environ.get("GPUFARM_JOB_GPUS", 1 if "SLURM_JOB_GPUS" in os.environ else 0))
    seen = len(devices.discover()) if asked else 0
    if not asked or seen > asked:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if seen <= asked:
        return None
    return (
        f"A job sees {seen} GPUs and was not told which are its own, so it uses none. Check the "
        "request for GPUs, or set CUDA_VISIBLE_DEVICES in the job's prologue."
    )
