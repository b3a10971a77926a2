"""A scratch GPUFARM_HOME for this process, and a way to look into and break its server."""

import contextlib
import json
import os
import signal
from pathlib import Path

import fsspec
import psutil
import pytest

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from jupyter_gpufarm.owner import read_owner
from tests.standins.image import LEAN
from tests.standins.ledger import is_running, wait_for

CPU = {"cpu": {"backend": "local", "cpu_slots": 2, "linger": 60}}
FORMATS = sorted((Path(__file__).parents[1] / "fixtures" / "sweeps").iterdir())


class Rig:
    """A context manager. Leaving it ends the server and any cluster on this machine."""

    def __init__(self, folder: Path, profiles=CPU, env=None, home=None):
        self.folder = folder
        self.home = home or folder / "home"
        self._env = {
            "GPUFARM_HOME": self.home,
            "GPUFARM_PROFILES": json.dumps(profiles) if profiles else "",
            "JUPYTER_CONFIG_DIR": folder / "jupyter-config",
            "JUPYTER_DATA_DIR": folder / "jupyter-data",
            "JUPYTER_RUNTIME_DIR": folder / "jupyter-runtime",
            "IPYTHONDIR": folder / "ipython",
            **(LEAN if "LEAN_PYTHON" in os.environ else {}),
            **(env or {}),
        }
        self._patch = pytest.MonkeyPatch()

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, value in self._env.items():
            self._patch.setenv(name, str(value))
        return self

    def __exit__(self, *error):
        self.stop()
        self._patch.undo()

    def stop(self):
        self.stop_server()
        for pid in self.local_cluster_pids():
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(pid).terminate()
            wait_for(lambda pid=pid: not is_running(pid), "the local cluster to end")
        if self.log():
            print(f"--- server.log ---\n{self.log()}")

    @contextlib.contextmanager
    def borrowed(self):
        """Use this home for a while, and leave it with no sweeps and its server running."""
        self.__enter__()
        try:
            gf.sweeps()  # so that the server inherits nothing that a test sets
            yield self
            for sweep in gf.sweeps():
                remove(sweep)
        finally:
            self._patch.undo()

    def get(self, path):
        return Connection(self.home).get(path)

    def devices(self):
        return self.get("status")["devices"]

    def view(self, sweep):
        return self.get(f"sweeps/{sweep.name}/status")

    def counts(self, sweep):
        return self.view(sweep)["counts"]

    def until_safe_to_leave(self, sweep):
        wait_for(lambda: (self.view(sweep)["unattended"] or {}).get("safe"), "it to be safe")

    def until(self, sweep, **least):
        """Wait until at least so many trials are in each state: `until(sweep, running=2)`."""
        wait_for(lambda: all(self.counts(sweep)[s] >= n for s, n in least.items()), f"{least}")

    def log(self):
        log = self.home / ".farm" / "server.log"
        return log.read_text() if log.exists() else ""

    def server_pid(self):
        owner = read_owner(self.home)
        return owner.pid if owner and owner.pid != os.getpid() and is_running(owner.pid) else None

    def stop_server(self, how=signal.SIGTERM):
        if pid := self.server_pid():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)
                os.kill(pid, signal.SIGCONT)
            wait_for(lambda: not is_running(pid), "the server to end")

    @contextlib.contextmanager
    def server_held_still(self):
        server = psutil.Process(self.server_pid())
        server.suspend()
        try:
            wait_for(lambda: server.status() == psutil.STATUS_STOPPED, "the server to stand still")
            yield
        finally:
            server.resume()

    def kill_server(self):
        self.stop_server(signal.SIGKILL)

    @contextlib.contextmanager
    def server_away(self):
        """Kill the server, and start another at the end. The cluster and its templates stay."""
        busy = gf.launch(["sleep", "3600"])  # a new server would stop a cluster that has no work
        self.until(busy, running=1)
        self.kill_server()
        yield
        remove(busy)

    def restart_server(self):
        with self.server_away():
            pass

    def local_cluster_pids(self):
        records = (self.home / ".farm" / "clusters").glob("*.json")
        handles = [json.loads(record.read_text())["handle"] for record in records]
        return [handle["pid"] for handle in handles if "pid" in handle]


def remove(sweep):
    if sweep.state in ("running", "paused"):
        sweep.cancel()
    sweep.delete()


def records(sweep, kind):
    """Those of one kind in its journal, read without a server."""
    return journal(sweep.path, kind)


def journal(folder, *kinds):
    texts = (path.read_text() for path in sorted((folder / "journal").glob("*.jsonl")))
    lines = (line for text in texts for line in text.split("\n")[:-1])
    return [record for record in map(json.loads, lines) if record["type"] in kinds]


def processes_in(folder):
    """The live processes whose working folder is, or was, under `folder`."""
    found = psutil.process_iter(["cwd", "cmdline"])
    return [p.info["cmdline"] for p in found if (p.info["cwd"] or "").startswith(str(folder))]


def assert_whole(sweep, attempts):
    """For sweeps of `trials.held`."""
    table = sweep.wait(120).to_pandas()
    assert list(table["attempts"]) == attempts
    assert list(table["value"]) == list(table["param_x"])
    assert list(sweep.history()["step"]) == [0, 1] * len(attempts)
    for trial in sweep.trials():
        assert trial.logs().endswith("before\nafter\n")
        with fsspec.open(str(trial.outputs()["x.txt"]), "r") as file:
            assert file.read() == str(trial.params["x"])
