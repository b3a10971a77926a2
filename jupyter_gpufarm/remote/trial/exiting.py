"""Does the parts of Python's exit that a user would miss, for `trial_main`.

A trial skips the rest, which takes 0.2 s with PyTorch loaded.
"""

import atexit
import ctypes
import gc
import io
import os
import signal
import sys
import time
from contextlib import suppress
from types import FunctionType
from typing import Any

from . import leftovers

SECONDS_AFTER_FAILURE = 60

_ANY_FILE = io.IOBase.__base__ or io.IOBase  # the C class, which is quick to test for
_fflush = ctypes.CDLL(None).fflush


def forget_hooks() -> None:
    """Drop the exit hooks of a template's imports, except those that serve the trial's objects."""
    atexit._clear()
    if logging := sys.modules.get("logging"):
        atexit.register(logging.shutdown)
    if multiprocessing := sys.modules.get("multiprocessing.util"):
        atexit.register(multiprocessing._exit_function)
    if weakref := sys.modules.get("weakref"):
        for finalizer in list(weakref.finalize._registry):
            finalizer.atexit = False
        weakref.finalize._registered_with_atexit = False


def finish(limits: leftovers.Limits, deadline: float) -> list[str]:
    """Wait for threads, run exit hooks and close files. Return warnings about what was lost."""
    return leftovers.wait(limits, deadline) + _run_hooks_and_close_files()


def _run_hooks_and_close_files() -> list[str]:
    atexit._run_exitfuncs()
    warnings = _close_files()
    flush_streams()
    return warnings


def finish_soon() -> None:
    """Finish after a failure, with a time limit: threads may wait for work that never comes."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    leftovers.wait(leftovers.AFTER_FUNCTION, time.monotonic() + SECONDS_AFTER_FAILURE)
    signal.alarm(SECONDS_AFTER_FAILURE)
    _run_hooks_and_close_files()


def log(text: str) -> None:
    """Write to the log, whatever the code did to `sys.stderr`."""
    flush_streams()
    with suppress(OSError):
        os.write(2, text.encode("utf-8", "backslashreplace"))


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        try:
            if stream is not None:
                stream.flush()
        except Exception:
            continue
    _fflush(None)


def _close_files() -> list[str]:
    # The objects of the template are frozen, so this lists only those of the trial.
    objects = gc.get_objects()
    kinds = set(map(type, objects))
    writers = set(filter(_closes_when_deleted, kinds))
    for writer in [item for item in objects if type(item) in writers] if writers else ():
        with suppress(Exception):
            writer.__del__()
    # TensorBoard's writers hand events to a thread that nothing waits for.
    queues = {kind for kind in kinds if kind.__name__ == "EventFileWriter"}
    for queue in [item for item in objects if type(item) in queues] if queues else ():
        with suppress(Exception):
            queue.close()
    kinds = {kind for kind in kinds if issubclass(kind, _ANY_FILE)}
    files = [item for item in objects if type(item) in kinds] if kinds else []
    warnings = []
    for file in sorted(filter(_is_unfinished, files), key=_depth):
        try:
            file.close()  # flushing is not enough for gzip and its kind
        except OSError as error:
            name = getattr(file, "name", None)
            if isinstance(name, str):
                warnings.append(f"'{name}' was left open and could not be finished: {error}.")
        except Exception:
            continue  # its owner has closed what it wraps
    return warnings


def _closes_when_deleted(kind: type) -> bool:
    """Say whether a class finishes its file only when deleted, as ZipFile does."""
    return isinstance(getattr(kind, "__del__", None), FunctionType) and hasattr(kind, "close")


def _is_unfinished(file: Any) -> bool:
    try:
        if isinstance(file, io.RawIOBase | io.BytesIO | io.StringIO) or not file.writable():
            return False
    except Exception:
        return False  # closed or detached
    with suppress(Exception):
        if file.fileno() <= 2:
            file.flush()
            return False
    return True


def _depth(file: Any) -> int:
    """Rank a file so that wrappers close before what they wrap."""
    if isinstance(file, io.TextIOBase):
        return 0
    if isinstance(file, io.BufferedWriter | io.BufferedRandom):
        return 3 if isinstance(file.raw, io.FileIO) else 1
    return 2
