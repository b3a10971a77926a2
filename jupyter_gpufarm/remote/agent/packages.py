"""Installs a sweep's `pip` packages, and reads the versions that its trials will find."""

import asyncio
import contextlib
import dataclasses
import itertools
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from ..job import Runtime
from ..wire.protocol import Versions

_INSTALL_LIMIT = 30 * 60.0
_KEPT_PACKAGES = Path(__file__).with_name("kept_packages.py")
# A venv that sees the worker's own packages after its own. pip then fetches only what is
# missing, and never removes anything from the worker, which lies outside its environment.
_MAKE_OVERLAY = """
import importlib.util, pathlib, site, sys, venv
venv.create(sys.argv[1], symlinks=True, with_pip=importlib.util.find_spec("pip") is None)
below = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
folder = next(pathlib.Path(sys.argv[1]).glob("lib/python*/site-packages"))
lines = (f"import site; site.addsitedir({path!r})" for path in below)
(folder / "worker.pth").write_text("\\n".join(lines))
"""
_VERSIONS = """
import importlib.metadata as metadata, json, os, platform, site, sys
folders = [*sys.path, site.getusersitepackages()]
times = {path: os.stat(path).st_mtime_ns if os.path.exists(path) else None for path in folders}
def version(name):
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
found = {name: version(name) for name in sys.argv[1:]}
print(json.dumps([{"python": platform.python_version(), "versions": found}, times]))
"""


_Times = dict[str, int | None]  # when each folder of packages last gained or lost one


class InstallError(Exception):
    """A command failed. The message is the end of its output, and its last line says why."""


class Packages:
    """One worker's virtual environments: one for each list of requirements."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._numbers = itertools.count()
        self._installs: dict[tuple[str, ...], asyncio.Task[Path]] = {}
        self._versions: dict[tuple[Runtime, tuple[str, ...]], tuple[Versions, _Times]] = {}

    async def provide(self, runtime: Runtime, requirements: list[str]) -> Runtime:
        """Return `runtime` with `requirements` added. Equal lists are installed once."""
        if not requirements:
            return runtime
        key, env = (runtime.python, *sorted(requirements)), dict(runtime.env)
        task = self._installs.get(key)
        if task is None or (task.done() and task.exception()):
            task = asyncio.create_task(self._install(runtime.python, requirements, env))
            self._installs[key] = task
        programs = await asyncio.shield(task) / "bin"
        env["PATH"] = f"{programs}{os.pathsep}{env.get('PATH', os.environ.get('PATH', os.defpath))}"
        python = str(programs / "python")
        return dataclasses.replace(runtime, python=python, env=tuple(sorted(env.items())))

    async def versions(self, runtime: Runtime, names: list[str]) -> Versions | None:
        """Read the versions of Python and the named distributions, or None if that fails."""
        key = runtime, tuple(names)
        known = self._versions.get(key)
        if known is not None and await asyncio.to_thread(_are_current, known[1]):
            return known[0]
        with contextlib.suppress(InstallError, OSError, ValueError, IndexError):
            command = [runtime.python, "-P", "-c", _VERSIONS, *names]
            found, times = json.loads((await _run(command, dict(runtime.env), 60)).splitlines()[-1])
            self._versions = {key: (found, times)}
            return self._versions[key][0]
        return None

    def close(self) -> None:
        for task in self._installs.values():
            task.cancel()

    async def _install(self, python: str, requirements: list[str], env: dict[str, str]) -> Path:
        overlay = self._folder / str(next(self._numbers))
        try:
            await _run([python, "-P", "-c", _MAKE_OVERLAY, str(overlay)], env)
            await _pip_install(overlay, requirements, env)
        except InstallError:
            await asyncio.to_thread(shutil.rmtree, overlay, ignore_errors=True)
            raise
        return overlay


async def _pip_install(overlay: Path, requirements: list[str], env: dict[str, str]) -> None:
    """Install into `overlay`, with versions that fit the worker's framework."""
    python, folder = [str(overlay / "bin" / "python"), "-P"], overlay / "kept"
    folder.mkdir()
    printed = await _run([*python, str(_KEPT_PACKAGES), str(folder), *requirements], env)
    kept = json.loads(printed.splitlines()[-1])
    (constraints := folder / "constraints.txt").write_text("\n".join(kept))
    path = [env.get("PYTHONPATH", os.environ.get("PYTHONPATH")), str(folder)]
    env = {**env, "PYTHONPATH": os.pathsep.join(filter(None, path))}
    # Not --quiet, which would hide the cause of a conflict.
    pip = [*python, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
    pip += ["--no-user", "--no-cache-dir", "--progress-bar=off", f"--constraint={constraints}"]
    pip += ["--no-warn-conflicts"]  # nobody would see it, and it reads every installed package
    try:
        await _run([*pip, "--", *requirements], env)
    except InstallError as error:
        raise InstallError(f"{error}{_explain_conflict(str(error), kept)}") from None


def _explain_conflict(printed: str, kept: list[str]) -> str:
    """Return a last line for pip's output if a kept package stood in the way, or else ""."""
    blamed = re.findall(r"The user requested \(constraint\) ([\w.-]+)", printed)
    for name, constraint in itertools.product(blamed, kept):
        if re.split("[<>=!~]", constraint)[0] == name:
            need = re.search(rf"(?im)^ +(\S+ \S+) depends on ({name}[<>=!~][^;\n]*)", printed)
            wanted = need and re.sub(", | and ", ",", need[2].strip())  # pip prints "<3 and >=2"
            cause = f"{need[1]} needs {wanted}" if need else f"It needs another {name}"
            return (
                f"\n{cause}, but the worker's framework works with {constraint}, which is kept. "
                "Ask for a version that fits, or have it installed in the workers' image. "
                f"To replace {name} anyway, add {repr(wanted) if need else 'a version'} to `pip`."
            )
    return ""


def _are_current(times: _Times) -> bool:
    return all(
        at == (os.stat(path).st_mtime_ns if os.path.exists(path) else None)
        for path, at in times.items()
    )


async def _run(command: list[str], env: Mapping[str, str], limit: float = _INSTALL_LIMIT) -> str:
    process = await asyncio.create_subprocess_exec(
        *command,
        env={**{k: v for k, v in os.environ.items() if not k.startswith("DASK_")}, **env},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        printed = (await asyncio.wait_for(process.communicate(), limit))[0].decode(errors="replace")
    except TimeoutError:
        raise InstallError(f"It took over {limit / 60:.0f} min.") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise InstallError(printed.strip()[-4000:])
    return printed
