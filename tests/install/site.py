"""A copy of the committed files, and a place to install them."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

from tests.programs import require
from tests.standins.image import make_image
from tests.standins.ledger import is_running, wait_for

ROOT = Path(__file__).parents[2]
SCRIPT = """
import json
import jupyter_gpufarm as gf

def f(x, seed):
    return {"y": 10 * x + seed}

table = gf.launch(f, {"x": [1, 2]}, seeds=2).wait(timeout=180).to_pandas()
rows = sorted(table[["x", "seed", "y", "state"]].values.tolist())
print(json.dumps({"package": gf.__file__, "rows": rows}))
"""
RESULTS = [[1, 0, 10, "done"], [1, 1, 11, "done"], [2, 0, 20, "done"], [2, 1, 21, "done"]]


class Site:
    """A venv with our dependencies but not our package, and a user who has configured nothing."""

    def __init__(self, folder):
        self.folder = folder
        self.python = make_image(folder / "venv", lean=False)
        self.home = folder / "home"
        self.home.mkdir()
        self.env = {
            "HOME": str(self.home),
            "GPUFARM_HOME": str(self.home / "sweeps"),
            "PATH": str(self.python.parent),  # so no Node
            "CUDA_VISIBLE_DEVICES": "",
        }

    def run(self, *args, env=None):
        return run(self.python, *args, cwd=self.home, env=env or self.env)

    def check(self):
        (self.home / "sweep.py").write_text(SCRIPT)
        try:
            seen = json.loads(self.run("sweep.py").splitlines()[-1])
        finally:
            self._stop_server()
        assert Path(seen["package"]).resolve().is_relative_to(self.folder)
        assert seen["rows"] == RESULTS

        prefix = self.python.parents[1]
        assert "plan" in run(prefix / "bin" / "gpufarm", "--help", cwd=self.home, env=self.env)
        lab = prefix / "share/jupyter/labextensions/jupyter-gpufarm"
        entry = json.loads((lab / "package.json").read_text())["jupyterlab"]["_build"]["load"]
        assert (lab / entry).is_file()
        [config] = (prefix / "etc/jupyter/jupyter_server_config.d").glob("*gpufarm*.json")
        enabled = json.loads(config.read_text())["ServerApp"]["jpserver_extensions"]
        assert enabled == {"jupyter_gpufarm": True}

    def _stop_server(self):
        owner = self.home / "sweeps" / ".farm" / "owner.json"
        if owner.exists() and is_running(pid := json.loads(owner.read_text())["pid"]):
            os.kill(pid, signal.SIGTERM)
            wait_for(lambda: not is_running(pid), "the headless server to exit")


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def snapshot(tmp_path):
    """What a clone would hold if the working tree were committed now: nothing that is built."""
    git = require("git")
    require("npm")
    folder = tmp_path / "repository"
    listed = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    # Neither the developer's git settings nor, under a hook, their index.
    env = {"GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        run(git, *command, cwd=folder, env=env)
    return folder
