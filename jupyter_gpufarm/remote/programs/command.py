"""Runs a command as a child of the trial's process, which stays to watch its output."""

from __future__ import annotations

import errno
import os
import signal
import sys
from typing import TYPE_CHECKING, Any

from ..job import Job, Killed, Refusal
from .passing.macros import FOLDERS, Macros

if TYPE_CHECKING:
    import subprocess


def run(job: Job, program: dict[str, Any], params: dict[str, Any]) -> None:
    macros = Macros(job, params, program["seed_in_args"])
    for name, pieces in program["env"].items():
        os.environ[name] = value = macros.text(pieces)
        names_folder = pieces[:1] in ([{"macro": folder}] for folder in FOLDERS)
        if names_folder and os.pathsep not in value:
            os.makedirs(value, exist_ok=True)
    # Make `python` mean this Python in the command's own scripts too.
    _prepend("PATH", [os.path.dirname(sys.executable)], os.defpath)
    _prepend("PYTHONPATH", [os.path.abspath(folder) for folder in program["folders"]], "")
    argv = [word for pieces in program["argv"] for word in macros.arguments(pieces)]
    if argv[0] in ("python", "python3"):
        argv[0] = sys.executable
    # Outlive a SIGTERM: the command gets one too, and needs time to save a checkpoint.
    signal.signal(signal.SIGTERM, lambda *_: None)
    status = _start(argv).wait()
    if status < 0:
        raise Killed(-status)
    raise SystemExit(status)


def _prepend(variable: str, entries: list[str], default: str) -> None:
    parts = [*entries, os.environ.get(variable, default)]
    os.environ[variable] = os.pathsep.join(filter(None, parts))


def _start(argv: list[str]) -> subprocess.Popen[bytes]:
    import subprocess  # not in the template, where it would slow every fork

    name = argv[0]
    try:
        return subprocess.Popen(argv)
    except OSError as error:
        if error.errno == errno.E2BIG:
            way_out = "Pass long values in a file, as {@args_json_file} does"
        elif os.path.isfile(name) and "/" not in name:
            way_out = f"For the file in the working folder, write ./{name}"
        elif error.errno == errno.EACCES:
            way_out = f"Run `chmod +x {name}` before the launch"
        elif os.path.isfile(name):
            way_out = "Check that its first line, #!..., names a program that the worker has"
        else:
            way_out = "Have it installed in the workers' image or by `pip`, or name it in `include`"
        raise Refusal(f"The worker cannot run '{name}': {error.strerror}. {way_out}.") from None
