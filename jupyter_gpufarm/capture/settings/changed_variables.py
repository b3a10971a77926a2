"""Finds the environment variables that the user has set since this process started."""

import ast
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import psutil

from .. import origins
from ..data.credentials import Secrets
from ..sources import history_of, shell_of, text_of
from ..syntax import parse
from ..wording import listed

# These describe this machine, this process or its GPUs. A worker has its own.
_LOCAL = re.compile(
    r"(JPY|JUPYTER\w*|IPY\w*|DASK|GPUFARM|CONDA|MAMBA|SLURM|PYTEST|PYDEVD|XDG|SSH|LD|DYLD)_\w*"
    r"|PYTHON(PATH|HOME|USERBASE|STARTUP|HASHSEED)|\w+_VISIBLE_DEVICES|CUDA_(DEVICE_ORDER|HOME|PATH)"
    r"|JAX_PLATFORM\w+|MASTER_(ADDR|PORT)|(LOCAL_|NODE_)?RANK|WORLD_SIZE|PL_(GLOBAL_SEED|SEED_WORKERS)"
    r"|PATH|HOME|USER|SHELL|PWD|OLDPWD|TMPDIR|TE?MP|VIRTUAL_ENV|DISPLAY|MPLBACKEND|TERM|(GIT_)?PAGER"
    r"|(FORCE_|CLI)COLOR(_FORCE)?|COLUMNS|LINES|_"
)
_PYTHON_FOLDERS = [f"{sys.prefix}/"] * (sys.prefix not in ("/usr", "/usr/local"))
_PYTHON_FOLDERS += ["/site-packages/"]
# Libraries set these when they are imported or used.
_OF_LIBRARIES = re.compile(
    r"(_\w*|KMP|TF2?|TPU|TORCH\w*|TRITON|CUDA|NCCL|MKL|OMP|OPENBLAS|QT|GDAL|PROJ|HDF5|NETCDF|ARROW"
    r"|GRPC|XLA|WANDB|MLFLOW|ACCELERATE|RAY|MALLOC|ENABLE_RUNTIME|AUTOGRAPH|LC)_\w*"
)
_CREDENTIAL_NAME = re.compile(
    r"(?<![A-Z])(KEY|TOKEN|PASS|PWD|AUTH|PAT|DSN|COOKIE)(?![A-Z])"
    r"|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|WEBHOOK|CONNECTION_STRING",
    re.IGNORECASE,
)
_CREDENTIAL_VALUE = re.compile(
    r"://[^/\s]*@|[?&;](sig|signature|token|key|password)=|PRIVATE KEY|^Bearer "
    r"|^(hf_|sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|eyJ)[-\w.]{12,}$"
    r"|^(?!/)(?=.*\d)(?=.*[a-zA-Z])[-\w+/=.]*[a-zA-Z0-9]{24}[-\w+/=.]*$"
)


@dataclass
class Variables:
    """The variables that trials get, and warnings about those that they do not."""

    carried: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def changed_variables(code: Sequence[ast.AST], secrets: Secrets) -> Variables:
    """Find the changes that trials should get. `code` is what the trials will run.

    Libraries set variables too, and nothing records who set which. So a variable counts as the
    user's only if the notebook, the launching script, or `code` names it.
    """
    started = psutil.Process().environ()
    changed = {
        name: value
        for name, value in sorted(os.environ.items())
        if started.get(name) != value
        and name not in secrets.given
        and not _LOCAL.fullmatch(name)
        and not any(prefix in value for prefix in _PYTHON_FOLDERS)
    }
    if not changed:
        return Variables()
    sources, running = _launching_sources(), "\n".join(map(ast.unparse, code))
    words = set(re.findall(r"\w+", "\n".join([*sources, running, *_dotenv_names()])))
    found, credentials = Variables(), []
    for name in (each for each in changed if each in words):
        if secrets.within(changed[name]):
            if name in running:  # else it only fed a captured object, which has its value
                credentials.append(name)
        elif _is_credential(name, changed[name]):
            credentials.append(name)
        else:
            found.carried[name] = changed[name]
    if credentials:
        found.warnings.append(
            f"Trials do not get {listed(credentials)}, set in this session: what looks like a "
            f"credential is never stored. If they need it, pass secrets={credentials!r}."
        )
    unnamed = [name for name in changed if name not in words and not _OF_LIBRARIES.fullmatch(name)]
    if unnamed and any(_sets_unnamed(parse(source)) for source in sources):
        found.warnings.append(
            f"Trials do not get {listed(unnamed)}, set in this session. If they need it, pass "
            "env= or, for a credential, secrets=."
        )
    return found


def _is_credential(name: str, value: str) -> bool:
    is_switch = value.lower() in ("", "0", "1", "true", "false", "yes", "no")
    return not is_switch and bool(_CREDENTIAL_NAME.search(name) or _CREDENTIAL_VALUE.search(value))


def _launching_sources() -> list[str]:
    """Give the cells or the script that ran, and the local modules that they imported."""
    namespaces: dict[int, Mapping[str, Any]] = {
        id(frame.f_globals): frame.f_globals
        for frame in origins.user_frames()
        if shell_of(frame.f_globals) or frame.f_globals.get("__name__") == "__main__"
    }
    sources = []
    for namespace in namespaces.values():
        sources += history_of(namespace)
        modules = {
            value.__name__ if type(value) is ModuleType else value.__module__
            for value in list(namespace.values())
            if type(value) in (ModuleType, FunctionType)
        }
        local = [sys.modules.get(name) for name in modules if origins.is_local(name)]
        sources += [text_of(file) for each in local if (file := getattr(each, "__file__", ""))]
    return sources


def _dotenv_names() -> list[str]:
    """Give the names in the nearest `.env`, if python-dotenv may have loaded it."""
    dotenv = sys.modules.get("dotenv")
    path = dotenv and dotenv.find_dotenv(usecwd=True)
    return list(dotenv.dotenv_values(path)) if dotenv and path and Path(path).is_file() else []


def _sets_unnamed(tree: ast.AST) -> bool:
    """Say whether the code sets variables whose names it does not spell out."""
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(holder, key, ast.Store()) if not isinstance(key, ast.Constant):
                if ast.unparse(holder).endswith("environ"):
                    return True
            case ast.Call(function, [first, *_]) if not isinstance(first, ast.Dict):
                if ast.unparse(function).endswith(("environ.update", "load_dotenv")):
                    return True
    return False
