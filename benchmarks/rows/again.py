"""The same data, launched a second time on a worker that is still there."""

import subprocess
from pathlib import Path
from typing import Any

from .. import farms, shipping, work
from ..peers import futures
from ..run import Run


def measure(run: Run) -> None:
    files, size = run.size(500, 5), 2_000_000
    for turn in run.rounds(long=True):
        with (
            shipping.one_gpu(run.folder / str(turn)) as (gateway, rig),
            shipping.beside_data(run.folder / str(turn) / "project", files, size),
            futures.on_gateway(gateway.address) as client,
        ):
            run.add("first", farms.sweep(work.empty, 1, include=["data"])[0])
            used, [had] = _used(rig.home), client.run(work.as_cell(_blobs)).values()
            run.add("second", farms.sweep(work.empty, 1, include=["data"])[0])
            [has] = client.run(work.as_cell(_blobs)).values()
            assert sum(size for *_, size in had) >= files * size
            run.add("growth", _used(rig.home) / used - 1)
            run.add("sent", sum(size for *_, size in has - had) / (files * size))


def _used(home: Path) -> int:
    return int(subprocess.check_output(["du", "-sk", home]).split()[0])


def _blobs(dask_worker: "Any") -> set[tuple[str, int, int]]:
    """List the files that a worker was sent, each with the time at which it came."""
    from pathlib import Path

    found = Path(dask_worker.local_directory).glob("gpufarm-*/blobs/*")
    return {(path.name, path.stat().st_mtime_ns, path.stat().st_size) for path in found}
