"""Watches a Python that a command starts, as the trial's own process is watched.

`hooks/startup/sitecustomize.py` calls `watch` before that Python runs anything. What the watchers
see reaches the trial's process through `facts`. All that this imports must run on Python 3.10.
"""

import atexit
import os
import sys

from ..programs.metrics import claims, fits, naming, trackers
from . import evidence, facts, seeds_in_force

METRIC = "_GPUFARM_METRIC"  # set for commands only: the name to look for, or empty


def watch() -> None:
    folder = facts.attempt_folder()
    is_first_rank = all(os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK"))
    is_helper = "multiprocessing" in " ".join(sys.orig_argv[1:])
    if METRIC in os.environ and folder and is_first_rank and not is_helper:
        evidence.install()
        evidence.begin(folder)
        fits.follow()
        fits.look_for(os.environ[METRIC])
        trackers.follow()
        atexit.register(_record_results, os.getpid(), os.environ[METRIC])


def _record_results(pid: int, metric: str) -> None:
    if os.getpid() != pid:
        return
    trackers.flush()
    if in_force := seeds_in_force.in_force(None):
        facts.record("seeds", in_force)
    if found := naming.in_this_process(metric, vars(sys.modules["__main__"])):
        facts.record("values", found)
    if claims.kept:
        facts.record("kept", claims.kept)
