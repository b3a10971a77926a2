"""Runs the code of a job, whatever its kind, with the job's values and seed."""

import atexit
import os
import sys
from typing import Any

from .. import current, loading, values
from ..hooks import seeding
from ..job import LONGEST_VARIABLE, Job
from ..trial.causes import Explained
from . import cell, command, function, last_words, notebook, script
from .passing import texts


def prepare() -> None:
    atexit.register(_leave_mpi)


def run(job: Job, warnings: list[str], variables: dict[str, Any]) -> Any:
    """Run the code, and return its function's value, or else the variables named as metrics.

    `variables` is filled with the top-level variables of a script, notebook or cell.
    """
    try:
        value = _run(job, warnings, variables)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            atexit.unregister(_leave_mpi)  # it would wait for ranks that wait for this one
        raise
    return value if job.rank == 0 else None


def _leave_mpi() -> None:
    """Finalize MPI. mpi4py would do it at a stage of Python's exit that a trial skips."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi and mpi.Is_initialized() and not mpi.Is_finalized():
        mpi.Finalize()


def _run(job: Job, warnings: list[str], variables: dict[str, Any]) -> Any:
    program = job.program or {}
    for name in program.get("executables", ()):
        os.chmod(name, 0o755)
    for name in program.get("make", ()):
        os.makedirs(name, exist_ok=True)
    if job.kind == "function":
        return _call(job, program)
    params = current.trial().params
    _write_values(job, program, params)
    for name, value in params.items():
        if len((text := texts.neutral(value)).encode(errors="replace")) <= LONGEST_VARIABLE:
            os.environ[texts.variable_for(name)] = text
    last, seeded = None, {**params, "seed": job.seed}
    try:
        if job.kind == "cell":
            last = cell.run(job, program, seeded, variables)
        elif job.kind == "notebook":
            notebook.run(job, program, seeded, variables)
        elif job.kind == "script":
            script.run(job, program, seeded, variables, warnings)
        else:
            command.run(job, program, params)
    except SystemExit as ending:
        if isinstance(ending.code, int) and ending.code:
            raise Explained(last_words.explain_exit(ending, job)) from None
        if ending.code:
            raise
    wanted = program.get("variables", ())
    warnings += [
        f"'{name}' is among the metrics, but the code ended without setting that variable."
        for name in wanted
        if name not in variables
    ]
    return {name: variables.get(name) for name in wanted} or last


def _write_values(job: Job, program: dict[str, Any], params: dict[str, Any]) -> None:
    """Write the files from which code of any kind may read its values."""
    if "configs" in program:
        from .passing import config_files

        config_files.write(job, program["configs"], {**params, "seed": job.seed})
    if "wandb" in program:
        from .passing import wandb_config

        wandb_config.prepare(job, program["wandb"], params)


def _call(job: Job, program: dict[str, Any]) -> Any:
    # Write the files before loading the function: its modules may read them when imported.
    if "configs" in program or "wandb" in program:
        _write_values(job, program, {name: values.decode(v) for name, v in job.params.items()})
    target, objects = loading.load(job.payload, job.folder)
    params = {name: values.decode(data, objects.__getitem__) for name, data in job.params.items()}
    current.trial().params = dict(params)
    arguments = function.arguments(target, params, job.seed, program, objects)
    if job.pass_seed:
        arguments["seed"] = job.seed
    seeding.seed_everything(job.seed)
    return target(**arguments)
