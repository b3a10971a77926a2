"""Pythons of other minor versions than ours, and a worker image with one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

VERSIONS = [f"3.{minor}" for minor in (12, 13, 14, 11) if minor != sys.version_info.minor]
CACHE = Path(sys.prefix) / "other-python"  # so that it goes when the venv does


def make_other_image(folder: Path) -> Path:
    """Make a venv of another minor version with only Dask in it, and return its python.

    It links to our own packages: Dask and all that it requires work on any minor version, since
    their compiled parts are optional or use the stable ABI.
    """
    subprocess.run([find_python(VERSIONS), "-m", "venv", "--without-pip", folder], check=True)
    [target] = folder.glob("lib/python*/site-packages")
    for package in map(distribution, _with_requirements("dask-gateway")):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (target / name).exists():
                (target / name).symlink_to(package.locate_file(name))
    return folder / "bin" / "python"


def _with_requirements(name: str) -> set[str]:
    required = map(Requirement, distribution(name).requires or ())
    needed = [each.name for each in required if not each.marker or each.marker.evaluate()]
    return {name}.union(*map(_with_requirements, needed))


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
