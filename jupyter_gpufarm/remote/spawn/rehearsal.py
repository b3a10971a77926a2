"""Runs a made-up trial in a template, before that imports any library.

Python fills caches and rewrites bytecode when it first runs something. Done in a fork, that would
copy each of those pages for every trial.
"""

import gc
import os
import pickle
import signal
import sys

from .. import current
from ..job import Job
from ..trial import exiting, trial_main
from . import entering

_TIMES = 10  # Python 3.11 specializes a function at its eighth call


def rehearse() -> None:
    """Run the made-up trial, and undo all of it that a real one could see."""
    if "threading" in sys.modules:  # the site imported it; a trial's end would shut it down
        return
    exiting.forget_hooks()
    gc.freeze()  # or the trial's end would close the template's files
    path, finders, main = sys.path[:], sys.meta_path[:], sys.modules["__main__"]
    uncached = sys.dont_write_bytecode
    for _ in range(_TIMES):
        _run_one()
        sys.path[:], sys.meta_path[:], sys.modules["__main__"] = path, finders, main
        sys.modules.pop("__mp_main__", None)
        current.forget()
    sys.dont_write_bytecode = uncached
    signal.alarm(0)  # which a failure would have set


def _run_one() -> None:
    header = {"python": sys.version_info[:2], "folders": [], "local": [], "submodules": []}
    body = {"function": _train, "objects": {}, "definitions": {}, "overrides": [], "fixes": []}
    frozen = _pipe_with(pickle.dumps({**header, "sources": {}}) + pickle.dumps(body))
    payload = {"pickle": f"/dev/fd/{frozen}"}
    job = Job(os.devnull, "trial", 1, {"x": 1}, 0, False, [], payload, metric="value")
    order = _pipe_with(pickle.dumps((vars(job), {"HOME": os.environ["HOME"]})))
    nowhere = os.open(os.devnull, os.O_WRONLY)
    trial_main.attempt(entering.take_order(order), nowhere)
    for descriptor in (frozen, order, nowhere):
        os.close(descriptor)


def _pipe_with(data: bytes) -> int:
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    return reading


def _train(x: int) -> int:
    return x
