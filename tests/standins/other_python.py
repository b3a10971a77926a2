"""A worker image whose Python is another minor version than ours, with only Dask in it."""

import functools
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from filelock import FileLock

CONSTRAINTS = Path(__file__).parents[2] / "constraints.txt"
PACKAGES = ["dask", "distributed", "dask-gateway"]
VERSIONS = [f"3.{minor}" for minor in (12, 13, 14, 11) if minor != sys.version_info.minor]
CACHE = Path(sys.prefix) / "other-python"  # so that it goes when the venv does


@functools.cache
def other_python() -> Path:
    """The interpreter for `Gateway(python=...)`. It is installed once for each set of pins."""
    folder = CACHE / hashlib.sha256(CONSTRAINTS.read_bytes()).hexdigest()[:12]
    python = folder / "bin" / "python"
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not ((folder / "ready").exists() and python.exists()):
            subprocess.run([find_python(VERSIONS), "-m", "venv", "--clear", folder], check=True)
            install = [
                python,
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-compile",
                "-c",
                CONSTRAINTS,
                *PACKAGES,
            ]
            subprocess.run(install, check=True)
            (folder / "ready").touch()
    return python


def find_python(versions: list[str]) -> Path:
    """Find or install an interpreter of one of these minor versions."""
    for python in _candidates(versions):
        # A pyenv shim may lead nowhere, and Debian's Pythons may lack what a venv needs.
        if subprocess.run([python, "-c", "import ensurepip"], capture_output=True).returncode == 0:
            return python
    pytest.skip(f"needs a second Python, such as `python{versions[0]}`, or `micromamba` to get one")


def _candidates(versions: list[str]) -> Iterator[Path]:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for version in versions:
        if on_path := shutil.which(f"python{version}"):
            yield Path(on_path)
        yield from pyenv.glob(f"versions/{version}.*/bin/python")
    if micromamba := shutil.which("micromamba"):
        prefix = CACHE / f"conda-{versions[0]}"
        if not (prefix / "bin" / "python").exists():
            create = [micromamba, "create", "--yes", "--quiet", "--prefix", prefix]
            channel = ["--override-channels", "--channel", "conda-forge"]
            subprocess.run([*create, *channel, f"python={versions[0]}"], check=True)
        yield prefix / "bin" / "python"
