"""Starts real MPI ranks without ssh, in processes that we start ourselves.

Open MPI's mpirun is given a stand-in for ssh, which writes down the command for each host. Every
worker runs its own. The daemons that these start each launch a placeholder for every rank, which
writes down its variables and waits. A process with those variables is that rank.
"""

import asyncio
import dataclasses
import os
import shlex
import time
from pathlib import Path

from ..job import AttemptFolder, Job, Refusal, Runtime
from ..spawn.launcher import Launcher
from .rank_group import RankGroup

_TIMEOUT = 120.0
_MPI_PREFIXES = ("OMPI_", "OPAL_", "ORTE_", "PMIX_", "PRTE_", "HWLOC_")
_SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1; shift
printf %s "$*" > "$TMPDIR/.$host" && mv "$TMPDIR/.$host" "$TMPDIR/$host" && exec sleep 1000d
"""
_PLACEHOLDER = (
    'env -0 > "$TMPDIR/.$$" && mv "$TMPDIR/.$$" "$TMPDIR/rank-$OMPI_COMM_WORLD_RANK" '
    "&& exec sleep 1000d"
)
_CHECK = """mpirun --version 2>&1 | grep -qE 'Open MPI|OpenRTE' || {
echo "the workers have no mpirun of Open MPI on their PATH. Have it installed in their image," \
"or load its module in the profile's prologue."; exit 1; }
"""
# In a batch job it would try to start its daemons through the batch system.
_FORGET_JOB = "unset $(env | grep -oE '^(SLURM|PBS|LSB|LSF|SGE)_[A-Za-z0-9_]*'); "
_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # The first of each pair is for Open MPI 4, and the second for 5. The hosts' names are made up.
    "OMPI_MCA_if_base_do_not_resolve": "1",
    "PRTE_MCA_prte_do_not_resolve": "1",
    "OMPI_MCA_plm_rsh_no_tree_spawn": "1",
    "PRTE_MCA_plm_ssh_no_tree_spawn": "1",
}
_LOOPBACK = (
    "OMPI_MCA_oob_tcp_if_include",
    "PRTE_MCA_prte_if_include",
    "OMPI_MCA_btl_tcp_if_include",
)


class MpiDaemons:
    """Runs MPI's own processes on one worker, as helpers of its `RankGroup`."""

    def __init__(
        self, launcher: Launcher, runtime: Runtime, job: Job, rank_group: RankGroup, loopback: bool
    ) -> None:
        self._launcher, self._runtime, self._job = launcher, runtime, job
        self._rank_group = rank_group
        self._settings = _SETTINGS | dict.fromkeys(_LOOPBACK if loopback else (), "lo")

    async def start_mpirun(self, sizes: list[int]) -> list[str]:
        """Start mpirun for workers with so many ranks, and get the command that each must run."""
        folder = self._folder("mpirun")
        ssh = folder / "not-ssh"
        ssh.write_text(_SSH)
        ssh.chmod(0o700)
        hosts = [f"gpufarm-{chr(97 + node // 26)}{node}x" for node in range(len(sizes))]
        slots = ",".join(f"{host}:{size}" for host, size in zip(hosts, sizes, strict=True))
        words = ["mpirun", "--leave-session-attached", "--bind-to", "none", "--map-by", "slot"]
        words += ["--wdir", "/", "--host", slots, "-n", str(sum(sizes)), "sh", "-c", _PLACEHOLDER]
        agent = dict.fromkeys(("OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent"), str(ssh))
        files = [folder / host for host in hosts]
        await self._run(folder, _CHECK + shlex.join(words), agent, files)
        return [file.read_text() for file in files]

    async def start_daemon(self, daemon: str, ranks: range) -> dict[int, dict[str, str]]:
        """Run this worker's daemon, and get the variables of each of its ranks."""
        folder = self._folder("mpi-daemon")
        files = {rank: folder / f"rank-{rank}" for rank in ranks}
        await self._run(folder, daemon, {}, list(files.values()))
        # Two workers on one machine would give their shared memory the same names.
        apart = {f"OMPI_MCA_btl_{name}_backing_directory": str(folder) for name in ("vader", "sm")}
        return {rank: _variables(file) | apart for rank, file in files.items()}

    def _folder(self, name: str) -> Path:
        folder = Path(self._job.folder, name)
        AttemptFolder(folder).work.mkdir(parents=True)
        return folder

    async def _run(self, folder: Path, text: str, env: dict[str, str], files: list[Path]) -> None:
        """Run shell text as a trial's command is run, so that none of it outlives the attempt."""
        argv = [["sh"], ["-c"], [_FORGET_JOB + text]]
        program = {"run": "command", "argv": argv, "env": {}, "folders": [], "seed_in_args": False}
        wiring = {**self._settings, **env, "TMPDIR": str(folder)}
        job = dataclasses.replace(
            self._job, folder=str(folder), params={}, program=program, wiring=wiring
        )
        process = await self._launcher.start(self._runtime, job)
        self._rank_group.helpers.append(process)
        deadline = time.monotonic() + _TIMEOUT
        while not all(file.exists() for file in files):
            if process.ended.done() or time.monotonic() > deadline:
                raise Refusal(f"MPI could not start: {_error_in(folder)}")
            await asyncio.sleep(0.02)


def _variables(file: Path) -> dict[str, str]:
    pairs = (os.fsdecode(entry).partition("=") for entry in file.read_bytes().split(b"\0"))
    return {name: value for name, _, value in pairs if name.startswith(_MPI_PREFIXES)}


def _error_in(folder: Path) -> str:
    log = AttemptFolder(folder).log
    words = log.read_text(errors="replace").split() if log.exists() else []
    text = " ".join(word for word in words if word.strip("-"))[:600]
    return text or "its daemons did not find each other. Check the network between the workers."
