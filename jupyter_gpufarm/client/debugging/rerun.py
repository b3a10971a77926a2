"""Sets up a trial as a worker would, runs it with `remote.programs`, and says how it ended."""

import gc
import os
import shutil
import sys
import tempfile
import traceback
from contextlib import ExitStack
from pathlib import Path

from ...errors import GpuFarmError, InvalidSweep
from ...remote.agent.workspace import Workspace
from ...remote.hooks import subprocess_ranks
from ...remote.job import AttemptFolder, Job, Killed
from ...remote.programs import run_code
from ...remote.ranks import wiring
from ...remote.trial import causes, environment
from ...spec.api.views import TrialView
from ...spec.code import Code
from ...spec.grid.configurations import show
from ...spec.rank_text import printable
from ...spec.revision import Revision
from ..connection import Connection
from ..secret_values import secrets_of
from . import libraries, post_mortem, process_state

# The code may use the GPUs of this process, and its reports are checked but not stored.
_NOT_SET = ("CUDA_VISIBLE_DEVICES", "GPUFARM_REPORTS")


def debug(connection: Connection, sweep_route: str, trial_id: str) -> None:
    """Run the trial here, and open the debugger if it raises."""
    trial = TrialView.model_validate(connection.get(f"{sweep_route}/trials/{trial_id}")["trial"])
    frozen = connection.get(f"{sweep_route}/revisions")[trial.revision - 1]
    revision = Revision.model_validate(frozen)
    code = revision.code
    _check_python(code)
    snapshot = Path(connection.get(f"{sweep_route}/status")["path"], "snapshot")
    secrets = secrets_of(connection.get(f"{sweep_route}/spec")["id"], revision)
    with tempfile.TemporaryDirectory(prefix="gpufarm-debug-", ignore_cleanup_errors=True) as made:
        folder = AttemptFolder(Path(made).resolve())
        job = _job(trial, revision, folder, _unpack(code, snapshot, folder))
        variables = environment.for_trial(job) | code.env | revision.options.env | secrets
        _introduce(trial, revision)
        with libraries.restored(code), process_state.restored(folder.root, code.root):
            os.environ.update({k: v for k, v in variables.items() if k not in _NOT_SET})
            os.chdir(folder.work)
            sys.path.insert(0, str(folder.work))
            try:
                _run(job, trial)
            finally:
                gc.collect()  # objects that write a file when they are deleted should do it here


def _check_python(code: Code) -> None:
    here = "{}.{}".format(*sys.version_info)
    if code.kind in ("function", "cell") and code.python != here:
        raise InvalidSweep(
            f"The {code.kind} was frozen by Python {code.python}, and this is {here}. "
            f"Debug it from Python {code.python}."
        )


def _unpack(code: Code, snapshot: Path, folder: AttemptFolder) -> dict[str, str]:
    """Fill the folder and return the payload. That is a copy, since data is unpacked beside it."""
    blobs = folder.root / "blobs"
    try:
        Workspace(folder).fill({name: snapshot / blob.sha256 for name, blob in code.files.items()})
        folder.log.touch()
        blobs.mkdir()
        return {
            name: str(shutil.copyfile(snapshot / blob.sha256, blobs / blob.sha256))
            for name, blob in code.payload.items()
        }
    except OSError as error:
        raise GpuFarmError(
            f"The frozen code cannot be copied to {folder.root.parent} ({error}). "
            "If that folder is full, set TMPDIR to another."
        ) from None


def _job(
    trial: TrialView, revision: Revision, folder: AttemptFolder, payload: dict[str, str]
) -> Job:
    code, options = revision.code, revision.options
    one_rank = {}
    if options.launcher:
        host = "127.0.0.1"
        plan = wiring.Plan(options.launcher, trial.id, [host], [wiring.free_ports(host, 1)], [])
        one_rank = wiring.variables(plan, node=0, rank=0)
    return Job(
        folder=str(folder.root),
        trial=trial.id,
        attempt=1,
        params=revision.params(trial.params),
        seed=trial.seed,
        pass_seed=any(each.name == "seed" for each in code.signature.parameters),
        devices=[],
        payload=payload,
        program=code.program,
        secrets=[*options.secrets, *code.secrets],
        wiring=one_rank,
        metric=options.metric,
    )


def _introduce(trial: TrialView, revision: Revision) -> None:
    values = "".join(f"{name}={show(value)} " for name, value in trial.params.items())
    name, options = revision.code.signature.name, revision.options
    _say(f"Running revision {trial.revision} of {name} here, with {values}seed={trial.seed}.")
    if trial.error:
        _say(f"On the worker it failed: {trial.error}")
    if options.launcher:
        _say("It runs as the only rank.")
    if options.pip:
        _say(f"Workers install {', '.join(options.pip)}. Nothing is installed here.")


def _run(job: Job, trial: TrialView) -> None:
    try:
        with ExitStack() as stack:
            process_state.keep_session(stack, job.kind == "notebook")
            libraries.seed_new_generators(stack, job.seed)
            subprocess_ranks.install()
            run_code.run(job, [], {})
    except (Exception, SystemExit, KeyboardInterrupt) as raised:
        # `run_code` puts an exit with a status into words, but only the exit has the frames.
        error = (raised.__context__ if isinstance(raised, causes.Explained) else None) or raised
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            _stop_at(error, job)
            return
    _say("It ran to its end with no error. Nothing was stored.")
    if trial.error:
        _say(
            "The failure may need the worker: its GPU, its memory, its packages, its time limit "
            f"or a checkpoint. The trial's log has the rest; its id is {trial.id}."
        )


def _stop_at(error: BaseException, job: Job) -> None:
    if job.kind == "command" and isinstance(error, SystemExit | Killed):
        killed = isinstance(error, Killed)
        ending = f"died of signal {error}" if killed else f"exited with status {error}"
        _say(
            f"The command {ending}. It is a program of its own, so the debugger cannot stop in it. "
            "If it runs a Python file, launch that file as a script and debug its trial."
        )
    elif frames := post_mortem.frames_of(error, job.kind == "function"):
        post_mortem.enter(error, frames)
    elif isinstance(error, KeyboardInterrupt):
        raise error
    else:
        raise GpuFarmError(
            "It failed before any line of its code ran, so there is nowhere to stop.\n"
            + "".join(traceback.format_exception_only(error)).rstrip()
        ) from None


def _say(text: str) -> None:
    """Print one line. Values and errors may hold characters that would steer a terminal."""
    print(printable(text), flush=True)
