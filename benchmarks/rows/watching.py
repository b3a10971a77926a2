"""What a trial's watchers cost a training loop, against the same script in a plain process.

The two loops share one core and count their own CPU time, so that a change in the machine's speed
hits both alike. If one ran after the other, 2% would be lost in the noise.
"""

import contextlib
import io
import os
import subprocess
import sys

import jupyter_gpufarm as gf

from .. import farms
from ..run import ROOT, Run

_SCRIPT = str(ROOT / "benchmarks" / "training_loop.py")
_AS_IN_A_TRIAL = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}


def measure(run: Run) -> None:
    steps, folder = run.size(10_000, 20), run.folder / "loops"
    env = {**_AS_IN_A_TRIAL, "LOOP_STEPS": str(steps), "LOOP_FOLDER": str(folder)}
    command, results = [sys.executable, "-P", _SCRIPT], [folder / "trial", folder / "plain"]
    folder.mkdir()
    with farms.local(run.folder / "local"), open(run.folder / "log", "wb") as log:
        for _ in run.rounds():
            plain = subprocess.Popen(command, cwd=run.folder, env=os.environ | env, stdout=log)
            try:
                with contextlib.redirect_stderr(io.StringIO()):  # its lines of progress
                    [trial] = gf.launch(_SCRIPT, minimize="loss", env=env).wait(600).trials()
                assert trial.state == "done", trial.error
                plain.wait()
            finally:
                plain.kill()
            watched, alone = (float(path.read_text()) for path in results)
            run.add("step", alone / steps)
            run.add("ratio", watched / alone)
            for path in results:
                path.unlink()
