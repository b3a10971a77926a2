"""Empty trials under Ray Tune, in a network namespace that has loopback alone, and under us."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .. import farms, work
from ..peers import ray_tune
from ..run import ROOT, SLOTS, Run, Unavailable

_PYTHON = ROOT / "build" / "ray" / "bin" / "python"
_PATH = f"{os.defpath}:/usr/sbin:/sbin"
_SWEEPS = 7  # of ours on either side of each of Ray's, which takes minutes


def measure(run: Run) -> None:
    if os.environ.get("CI") == "true":
        raise Unavailable("Ray is never run in CI.")
    if not _PYTHON.exists():
        raise Unavailable("Ray is not installed. `make bench` puts it in build/ray.")
    sealed = _sealed()
    _ours(run, run.folder / "first")
    for turn in run.rounds(long=True):
        _theirs(run, sealed)
        _ours(run, run.folder / str(turn))


def _ours(run: Run, folder: Path) -> None:
    """Time our sweeps, and stop their clusters, since even an idle one would slow Ray down."""
    trials = run.size(400, 8)
    for name, farm in {"local": farms.local, "gateway": farms.through_gateway}.items():
        with farm(folder / name):
            farms.warm_up()
            for _ in range(run.size(_SWEEPS, 1)):
                run.add(name, farms.sweep(work.empty, trials)[0] / trials)


def _theirs(run: Run, sealed: list[str]) -> None:
    # Ray's sockets go in here, and their paths must be short.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:
        Path(home, ray_tune.BOOTSTRAP).write_text("{}\n")
        env = {"PATH": _PATH, "HOME": home, "RAY_TMPDIR": home, **ray_tune.SETTINGS}
        script = ["-P", ray_tune.__file__, str(run.size(60, 3)), str(SLOTS)]
        done = subprocess.run(
            [*sealed, _PYTHON, *script], cwd=home, env=env, capture_output=True, timeout=3600
        )
        if done.returncode:
            raise RuntimeError(_failure(done.stderr, Path(home)))
        for name, seconds in json.loads(Path(home, "figures.json").read_text()).items():
            run.add(name, seconds)


def _failure(said: bytes, home: Path) -> str:
    """Describe a failure with the logs that hold its cause, which Ray's own error leaves out."""
    parts = [("Ray Tune failed. Its start times out on a busy machine", said)]
    for name in ("raylet.err", "dashboard_agent.log", "runtime_env_agent.log"):
        parts += [(name, log.read_bytes()) for log in home.glob(f"ray/session_2*/logs/{name}")]
    return "\n".join(f"{name}:\n{text[-3000:].decode(errors='replace')}" for name, text in parts)


def _sealed() -> list[str]:
    """Return the prefix that runs a command with only loopback, and ends all that it leaves."""
    if not all(shutil.which(program, path=_PATH) for program in ("unshare", "ip")):
        raise Unavailable("Ray runs only in a network namespace. Install util-linux and iproute2.")
    command = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    command += ["--map-root-user"] * (os.getuid() != 0)
    command += ["sh", "-c", 'ip link set lo up && "$@"', "sh"]
    tried = subprocess.run([*command, "true"], env={"PATH": _PATH}, capture_output=True, text=True)
    if tried.returncode:
        raise Unavailable(f"Ray runs only in a network namespace. {tried.stderr.strip()}")
    return command
