"""Starts and watches one rank of an exported trial. It runs `trial_main`, as on a worker."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from ..agent.tails import Tail
from ..agent.workspace import Workspace
from ..job import AttemptFolder, Job, Outcome, Runtime
from ..spawn import exit_reasons
from ..trial import environment
from .pod_ranks import Rank


class PodProcess:
    """One rank's process. `root` holds the unpacked archive, and `sweep` is its sweep.json.

    The ranks of a pod share a working folder, as under torchrun. The `first` of them makes it.
    """

    def __init__(
        self, root: Path, sweep: dict[str, Any], runtime: Runtime, rank: Rank, first: bool
    ) -> None:
        self.rank = rank
        # Not under `root`: with MPI each rank has unpacked its own.
        shared = AttemptFolder(root.with_name(f"gpufarm-{os.environ['GPUFARM_TRIAL_ID']}"))
        self.folder = folder = shared if first else AttemptFolder(root / rank.name)
        self.workspace = Workspace(folder)
        if first:
            self.workspace.fill({name: root / "blobs" / b for name, b in sweep["files"].items()})
        else:
            _join(shared, folder)
        job = Job(
            folder=str(folder.root),
            trial=os.environ["GPUFARM_TRIAL_ID"],
            attempt=1,
            params=json.loads(os.environ["GPUFARM_PARAMS"]),
            seed=int(os.environ["GPUFARM_SEED"]),
            pass_seed=False,
            devices=rank.devices,
            payload={name: str(root / "blobs" / blob) for name, blob in sweep["payload"].items()},
            program=sweep["program"],
            secrets=sweep["secrets"],
            rank=rank.number,
            world_size=sum(sweep["split"]) if sweep["launcher"] else 1,
            wiring=rank.env,
            metric=sweep["metric"],
        )
        home = environment.existing_home() or str(root)
        env = environment.for_template(os.environ, runtime, root / "bundle", home)
        self.secrets = [os.environ[name] for name in job.secrets]
        self._log, self._unfinished = Tail(folder.log, None, self.secrets), b""
        self._answer = folder.root / "answer.json"
        (order := folder.root / "job.json").write_text(json.dumps(vars(job)))
        with open(folder.log, "ab") as log, open(self._answer, "wb") as answer:
            arguments = str(order), str(answer.fileno())
            self._process = subprocess.Popen(
                environment.python_command(runtime.python, "trial.trial_main", *arguments),
                cwd=folder.work,
                env=env | environment.for_trial(job),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[answer.fileno()],
                process_group=0,
            )

    def outcome(self) -> Outcome | None:
        """Return how the process ended, or None while it runs."""
        if (status := self._process.poll()) is None:
            return None
        with contextlib.suppress(ValueError):
            return Outcome(**json.loads(self._answer.read_bytes()))
        return exit_reasons.explain({"status": status}, asked_to_stop=False)

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def print_output(self, labelled: bool, final: bool = False) -> None:
        """Copy new output to the pod's log. If `labelled`, copy only whole lines, with the rank."""
        for _, piece in self._log.pieces(final=False):
            if labelled:
                *lines, self._unfinished = (self._unfinished + piece).split(b"\n")
                piece = b"".join(map(self._with_label, lines))
            sys.stdout.buffer.write(piece)
        if final and self._unfinished:
            sys.stdout.buffer.write(self._with_label(self._unfinished))
        sys.stdout.buffer.flush()

    def _with_label(self, line: bytes) -> bytes:
        return f"[{self.rank.name}] ".encode() + line + b"\n"


def _join(shared: AttemptFolder, own: AttemptFolder) -> None:
    while not shared.log.exists():  # it is made once the files are there
        time.sleep(0.05)
    own.outputs.mkdir(parents=True)
    own.above.symlink_to(shared.above)
    own.checkpoint.symlink_to(shared.checkpoint)
