"""Installs our hooks in each Python that a trial starts. It must run on old versions too."""

import contextlib
import importlib
import io
import os
import sys
from typing import Any

_pythons_own_hook = sys.excepthook


def _print_traceback_whole(*error: Any) -> None:
    """Print a traceback in one write, so that it cannot mix with that of another rank."""
    with contextlib.redirect_stderr(io.StringIO()) as text:
        _pythons_own_hook(*error)
    print(text.getvalue(), end="", file=sys.stderr, flush=True)


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    if sys.excepthook is sys.__excepthook__:
        # Set both: libraries compare them to see whether they may install a hook of their own.
        sys.excepthook = sys.__excepthook__ = _print_traceback_whole
    if "GPUFARM_GPU_SHARE" in os.environ:
        with contextlib.suppress(Exception):
            importlib.import_module("jupyter_gpufarm.remote.hooks.memory_caps").cap_libraries()
    if os.environ.get("GPUFARM_DEVICES"):
        with contextlib.suppress(Exception):
            importlib.import_module("jupyter_gpufarm.remote.hooks.old_driver").install()
    if "_GPUFARM_METRIC" in os.environ:
        with contextlib.suppress(Exception):
            importlib.import_module("jupyter_gpufarm.remote.observe.command_python").watch()
        with contextlib.suppress(Exception):
            importlib.import_module("jupyter_gpufarm.remote.trial.figures").install()
    # Import the `sitecustomize` that this one hides. If there is none, Python ignores the error.
    del sys.modules[__name__]
    importlib.import_module(__name__)
