"""A cluster's folder, on a disk that the compute nodes share: its key, its jobs and their logs."""

from __future__ import annotations

import contextlib
import shutil
import time
import uuid
from pathlib import Path

_PREFIX = "gpufarm-"
_KEPT = 7 * 24 * 3600  # the logs of a cluster that has stopped
_LINES, _WIDTH = 8, 200


class ClusterFolder:
    """Names the files through which the server, the scheduler and the jobs find one another."""

    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.name
        self.cert, self.key = path / "cert.pem", path / "key.pem"
        self.profile = path / "profile.json"
        self.log = path / "scheduler.log"
        self.address = path / "address"  # touched while the scheduler lives
        self.stop = path / "stop"  # stops the scheduler, from any login node

    @classmethod
    def create(cls, parent: Path) -> ClusterFolder:
        for old in parent.glob(f"{_PREFIX}*/stop"):
            with contextlib.suppress(OSError):
                if time.time() - old.stat().st_mtime > _KEPT:
                    shutil.rmtree(old.parent)
        path = parent / f"{_PREFIX}{uuid.uuid4().hex[:7]}"  # PBS takes names of 15 characters
        path.mkdir(0o700, parents=True)
        return cls(path)

    def retire(self) -> None:
        """Stop the scheduler, and remove the key so that a forgotten job ends as it starts."""
        self.key.unlink(missing_ok=True)
        self.stop.touch()

    def started(self, job: str) -> Path:
        return self.path / job / "started"

    def record(self, job: str, job_id: str) -> None:
        (self.path / job / "id").write_text(job_id)

    def forget(self, job: str) -> None:
        with contextlib.suppress(OSError):
            (self.path / job / "id").unlink()

    def recorded(self) -> list[str]:
        """List the ids of the jobs that nobody has seen end."""
        return [text for file in self.path.glob("*/id") if (text := file.read_text())]

    def log_tail(self, job: str) -> str:
        files = [f for f in (self.path / job).glob("*") if f.name not in ("id", "started")]
        return tail(*sorted(files, key=lambda file: file.suffix == ".err"))


def tail(*files: Path) -> str:
    """Give the last lines of these logs, without Dask's INFO lines."""
    lines: list[str] = []
    for file in files:
        with contextlib.suppress(OSError), file.open("rb") as log:
            log.seek(max(0, file.stat().st_size - 20_000))
            lines += log.read().decode(errors="replace").splitlines()
    kept = [line[:_WIDTH] for line in lines if line.strip() and " - INFO - " not in line]
    return "\n".join(kept[-_LINES:])
