"""The user of the chaos test, in a process that stands where a kernel would.

`python -m tests.e2e.chaos_user FOLDER GPUS_PER_TRIAL` launches the sweep and keeps its queue deep.
Once a spoilt GPU is mended, it does what a user would: it resumes and retries what failed.
"""

import contextlib
import sys
import time
from pathlib import Path

import jupyter_gpufarm as gf
from jupyter_gpufarm.client.connection import Connection
from tests.e2e import trials
from tests.e2e.runs import Runs

NAME = "chaos"
RATES = [0.1, 0.2]
EPOCHS = 8
PIECES = 30  # outputs of a trial, so that sending them takes a while
DEPTH = 60  # enough queued trials for the longest spell with no server


def launch(runs, gpus_per_trial):
    """Trials are slow until the file `hurry` is in the folder of `runs`."""
    grid = {
        "lr": RATES,
        "count": EPOCHS,
        "pieces": PIECES,
        "begin": runs.begin,
        "pause": trials.pause_in(runs.folder),
    }
    options = {"maximize": "score", "retries": 1, "gpus_per_trial": gpus_per_trial}
    return gf.launch(trials.epochs, grid, seeds=DEPTH, name=NAME, **options)


def repair(sweep):
    """Undo what a spoilt GPU has left behind, and say whether there was anything."""
    view = Connection().get(f"sweeps/{NAME}/status")
    set_aside = any(device["set_aside"] for device in Connection().get("status")["devices"])
    if paused := view["state"] == "paused":
        sweep.resume()
    if failed := view["counts"]["failed"] or set_aside:
        sweep.retry()
    return paused or failed


def main():
    runs, sweep = Runs(Path(sys.argv[1])), None
    while True:
        with contextlib.suppress(gf.GpuFarmError):  # the server was killed during the call
            sweep = sweep or launch(runs, sys.argv[2])
            counts = Connection().get(f"sweeps/{NAME}/status")["counts"]
            if counts["queued"] < DEPTH:
                sweep.extend(seeds=counts["total"] // len(RATES) + 10)
            if not runs.any_spoilt():
                repair(sweep)
        time.sleep(0.5)


if __name__ == "__main__":
    main()
