"""What the farm costs the Jupyter server that it runs in."""

import contextlib
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

import jupyter_gpufarm as gf
from tests.e2e.jupyter import API, TOKEN, Jupyter
from tests.standins.ledger import wait_for

from .. import farms, work
from ..run import Run
from . import history

# In a process of its own, so that our work here does not count as Jupyter's.
_PROBE = """
import http.client, select, sys, time
host, _, prefix = sys.argv[1].partition("/")
connection = http.client.HTTPConnection(host)
while not select.select([sys.stdin], [], [], 0.02)[0]:
    began = time.perf_counter()
    connection.request("GET", f"/{prefix}/api/status", headers={"Authorization": sys.argv[2]})
    with connection.getresponse() as response:
        assert response.status == 200 and response.read()
    print(time.perf_counter() - began)
"""


def measure(run: Run) -> None:
    with farms.local(run.folder / "old", linger=1) as rig, Jupyter(run.folder) as jupyter:
        assert rig.server_pid() == jupyter.process.pid
        _, sample = farms.sweep(work.empty, 10)
        for _ in run.rounds(long=True):
            with _probed(run, jupyter):
                _keep_busy(run, jupyter)
        wait_for(lambda: not rig.get("status")["clusters"], "the cluster to stop")
        for number in range(run.size(1000, 3)):
            shutil.copytree(sample.path, rig.home / f"old-{number}")
        gf.sweeps()
        for _ in run.rounds():
            run.add("idle", _share_of_a_core(jupyter.process.pid, run.size(6, 1)))
    for _ in range(run.size(3, 1) * run.repeats):  # the difference is small beside the noise
        run.add("start", _start(run.folder / "old") - _start(run.folder / "new"))


def _keep_busy(run: Run, jupyter: Jupyter) -> None:
    """Do the work of the other rows, and ask for what a browser would."""
    _, many = farms.sweep(work.empty, run.size(3000, 20), seeds=1, maximize="value")
    long, _ = history.reported(run)
    long.history()
    for sweep in (many, long):
        for part in ("matrix", "summary?metric=", "timeline", "curves?metric=loss", "trials"):
            part += ("value" if sweep is many else "loss") * part.endswith("=")
            assert jupyter.request("GET", f"{API}/sweeps/{sweep.name}/{part}").status == 200


@contextlib.contextmanager
def _probed(run: Run, jupyter: Jupyter) -> Iterator[None]:
    command = [sys.executable, "-c", _PROBE, jupyter.address, f"token {TOKEN}"]
    with (
        open(run.folder / "delays", "w+") as delays,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=delays) as probe,
    ):
        yield
        probe.communicate()
        assert probe.returncode == 0
        delays.seek(0)
        run.add("p99", statistics.quantiles(map(float, delays), n=100, method="inclusive")[-1])


def _share_of_a_core(pid: int, seconds: float) -> float:
    process = psutil.Process(pid)
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - before) / seconds


def _start(folder: Path) -> float:
    """Return the seconds until a new Jupyter server answers."""
    with farms.local(folder):
        began = time.perf_counter()
        with Jupyter(folder):
            return time.perf_counter() - began
