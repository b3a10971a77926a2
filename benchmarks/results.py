"""The file of results. Measuring a row again replaces that row alone."""

import datetime
import json
import os
import platform
import re
import statistics
import subprocess
from pathlib import Path
from typing import Any

import psutil
from pydantic import BaseModel

from .run import ROOT


class Row(BaseModel):
    """The samples of one row, and the conditions under which they were taken."""

    date: str
    commit: str
    machine: str
    busy: float  # the share of the cores that others used just before
    stolen: float = 0  # the share of its CPU time that a virtual machine's host gave to others
    small: bool
    samples: dict[str, list[float]]


def setting() -> dict[str, Any]:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu, cores = named[1] if named else platform.machine(), len(os.sched_getaffinity(0))
    memory = round(psutil.virtual_memory().total / 2**30)
    described = ["git", "describe", "--always", "--dirty"]
    return {
        "date": datetime.date.today().isoformat(),
        "commit": subprocess.run(described, cwd=ROOT, capture_output=True, text=True).stdout[:-1],
        "machine": f"{cores} cores ({cpu}), {memory} GB, Python {platform.python_version()}",
        "busy": psutil.cpu_percent(0.2) / 100,
    }


def cpu_seconds() -> tuple[float, float]:
    """Return the CPU seconds that the machine's host took, and all that the machine wanted."""
    times = psutil.cpu_times()
    return times.steal, sum(times) - times.idle - times.iowait


def load(file: Path) -> dict[str, Row]:
    stored = json.loads(file.read_text()) if file.exists() else {}
    return {name: Row.model_validate(row) for name, row in stored.items()}


def store(file: Path, name: str, row: Row | None) -> None:
    """Replace a row. Pass None if it failed, so that its old figures don't pass for new ones."""
    rows = {**load(file), name: row}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({k: v.model_dump() for k, v in rows.items() if v}, indent=1))


def medians(rows: dict[str, Row]) -> dict[str, float]:
    """Return the median of each figure, under the key `row.figure`."""
    return {
        f"{name}.{figure}": statistics.median(samples)
        for name, row in rows.items()
        for figure, samples in row.samples.items()
    }
