"""Records where the code came from: the versions of its packages, and its git commit."""

import contextlib
import os
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_GIT_TIMEOUT = 3


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Return the version of each distribution that provides one of these top-level packages."""
    found: dict[str, str] = {}
    missing = set()
    for package in packages:  # most are named after their package, which spares a search
        try:
            found.update([_named(metadata.distribution(package))])
        except (metadata.PackageNotFoundError, ValueError):
            missing.add(package)
    for distribution in metadata.distributions() if missing else ():
        if _provides(distribution, missing):
            found.setdefault(*_named(distribution))
    return {name: found[name] for name in sorted(found) if name and found[name]}


def _named(distribution: metadata.Distribution) -> tuple[str, str]:
    fields = distribution.metadata
    name, version = (fields.get_all(key, [""])[0] for key in ("Name", "Version"))
    return str(name), str(version)


def _provides(distribution: metadata.Distribution, packages: set[str]) -> bool:
    # `packages_distributions` parses the list of files of everything installed, for seconds.
    with contextlib.suppress(OSError, UnicodeError):
        if declared := distribution.read_text("top_level.txt"):
            return not packages.isdisjoint(declared.split())
        files = "\n" + (distribution.read_text("RECORD") or "")
        return any(f"\n{name}{end}" in files for name in packages for end in "/.")
    return False


def git_commit(folder: Path) -> str | None:
    """Return the commit checked out at `folder`, with "-dirty" if tracked files have changed."""
    commit = _git(folder, "rev-parse", "--verify", "HEAD")
    if not commit:
        return None
    # Where git cannot tell in time, the commit must not pass for the code that ran.
    clean = _git(folder, "status", "--porcelain", "--untracked-files=no") == ""
    return commit if clean else f"{commit}-dirty"


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        return subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_GIT_TIMEOUT,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return None
