"""Runs one pod's ranks, prints the result and uploads the files. The pod's command calls it."""

import asyncio
import json
import math
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import storage
from ..agent.packages import InstallError, Packages
from ..agent.tails import masked
from ..job import Outcome, Runtime
from ..spawn import exit_reasons
from ..trial import frames, thinning
from . import pod_ranks
from .pod_process import PodProcess

_GRACE = 5.0
_TIMEOUT = 120.0
_PAUSES = (1, 10, 60)  # between tries at the store
# The operator sets these to count pods. Drop them, or Lightning and others read them as ranks.
_OF_PODS = ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")
_CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")


def main(root: Path) -> int:
    """Run the archive that is unpacked in `root`, and return the pod's exit status."""
    sweep = json.loads((root / "sweep.json").read_bytes())
    try:
        return asyncio.run(_run(root, sweep))
    except InstallError as error:
        sys.exit(f"pip could not install {', '.join(sweep['pip'])}: {error}")
    except storage.StorageError as error:
        sys.exit(
            f"Cannot write to storage {sweep['storage']}: {error}. The image needs fsspec with "
            "the package for that store, and the pod its credentials."
        )


async def _run(root: Path, sweep: dict[str, Any]) -> int:
    run = f"{sweep['export']}-{os.environ['GPUFARM_TRIAL_ID']}"
    mine = pod_ranks.of_pod(sweep["launcher"], sweep["split"], run, os.environ)
    sharing = sweep["split"][0] if sweep["launcher"] == "mpi" else len(mine)
    for name in set(os.environ) - {*sweep["env"], *sweep["secrets"]}:
        if name in _OF_PODS or name.startswith("PET_"):
            del os.environ[name]
    runtime = Runtime(
        python=sys.executable,
        env=tuple((name, os.environ[name]) for name in (*sweep["env"], *sweep["secrets"])),
        threads=_threads(sharing),
    )
    runtime = await Packages(root / "packages").provide(runtime, sweep["pip"])
    place = sweep["storage"] and f"{sweep['storage']}/{os.environ['GPUFARM_TRIAL_ID']}"
    if place and mine[0].is_main:  # test the store before training, not after
        await storage.run(runtime.python, {}, place, [["put", os.devnull, "log.txt"]], _TIMEOUT)
    before = int(os.environ.get("OMPI_COMM_WORLD_LOCAL_RANK", 0))
    processes = [
        PodProcess(root, sweep, runtime, rank, not n) for n, rank in enumerate(mine, before)
    ]
    failure = _watch(processes, sweep["timeout"])
    first = processes[0]
    if failure and (variables := frames.as_text(failure.frames).encode()):
        with suppress(OSError), open(first.folder.log, "ab") as log:
            log.write(variables)
        first.print_output(False, final=True)
    result = _result(first, failure)
    if failure or first.rank.is_main:
        sys.stdout.buffer.write(b"\ngpufarm: " + result + b"\n")
        sys.stdout.buffer.flush()
    if place and (steps := [step for each in processes[::-1] for step in _uploads(each, result)]):
        await _store(runtime.python, place, steps)
    return int(failure is not None)


def _threads(sharing: int) -> int:
    """Choose each rank's thread count. A pod sees all its node's cores, whatever its CPU limit."""
    with suppress(KeyError, ValueError):
        return max(1, int(os.environ["OMP_NUM_THREADS"]))
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_LIMIT.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return max(1, cores // sharing)


async def _store(python: str, place: str, steps: list[storage.Step]) -> None:
    """Upload with retries, because the files are lost when the pod ends."""
    for pause in (*_PAUSES, None):
        try:
            await storage.run(python, {}, place, steps, _TIMEOUT + len(steps))
            return
        except storage.StorageError as error:
            if pause is None:
                raise
            print(f"The storage failed ({error}). Next try in {pause} s.", flush=True)
            await asyncio.sleep(pause)


def _watch(processes: list[PodProcess], timeout: float | None) -> Outcome | None:
    """Wait for all processes. At the first failure, end the others and return that failure."""
    failures: list[Outcome] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: failures.append(exit_reasons.stopped()))
    began, labelled = time.monotonic(), len(processes) > 1
    try:
        while not failures:
            outcomes = [(process, process.outcome()) for process in processes]
            failures += [outcome for _, outcome in outcomes if outcome and outcome.error]
            if all(outcome or process.rank.is_server for process, outcome in outcomes):
                break
            if timeout and time.monotonic() - began > timeout:
                failures.append(Outcome(f"It ran longer than its timeout of {timeout:g} s."))
            for process in processes:
                process.print_output(labelled)
            time.sleep(0.1)
    finally:
        for process in processes:
            process.signal(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE
        while time.monotonic() < deadline and not all(each.outcome() for each in processes):
            time.sleep(0.05)
        for process in processes:
            process.signal(signal.SIGKILL)
            process.print_output(labelled, final=True)
    return next(iter(failures), None)


def _result(process: PodProcess, failure: Outcome | None) -> bytes:
    metrics: dict[str, Any] = {}
    reports = process.folder.reports
    warnings = [thinning.WARNING] * thinning.complete(reports)
    if not failure and (outcome := process.outcome()):
        warnings += outcome.warnings
        if outcome.cpu_build and process.rank.devices:
            warnings.append(f"The image has {outcome.cpu_build}, a CPU build. It needs a CUDA one.")
        for line in reports.read_bytes().split(b"\n")[:-1] if reports.exists() else ():
            metrics |= json.loads(line)[2]
        metrics |= outcome.metrics
    result = {
        "trial": os.environ["GPUFARM_TRIAL_ID"],
        "params": json.loads(os.environ["GPUFARM_PARAMS"]),
        "seed": int(os.environ["GPUFARM_SEED"]),
        "state": "failed" if failure else "done",
        "metrics": metrics,
        "error": failure and failure.error,
        "warnings": warnings,
    }
    return masked(json.dumps(result, ensure_ascii=False).encode(errors="replace"), process.secrets)


def _uploads(process: PodProcess, result: bytes) -> list[storage.Step]:
    folder, found = process.folder, process.workspace.outputs()[0]
    if not process.rank.is_main:
        return [["put", str(p), f"outputs/{process.rank.name}/{name}"] for name, p in found.items()]
    folder.log.write_bytes(masked(folder.log.read_bytes(), process.secrets))
    (summary := folder.root / "result.json").write_bytes(result)
    # The checkpoint goes first, since an evicted pod has only so long.
    files = {str(path.relative_to(folder.root)): path for path in folder.checkpoint.rglob("*")}
    files |= {f"outputs/{name}": path for name, path in found.items()}
    files |= {"log.txt": folder.log, "reports.jsonl": folder.reports}
    steps = [["put", str(path), name] for name, path in files.items() if path.is_file()]
    # The result goes last, so that its presence shows that this rank's files are complete.
    return [*steps, ["seal", str(summary), "result.json"]]
