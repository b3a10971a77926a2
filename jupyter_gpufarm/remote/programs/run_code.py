"""Running the code of a job, whatever its kind."""

from __future__ import annotations

import atexit
import os
import sys
from pathlib import Path
from typing import Any

from .. import current, loading, values
from ..hooks import seeding
from ..job import LONGEST_VARIABLE, AttemptFolder, Job, Refusal
from ..trial import environment, exiting
from . import cell, command, function, notebook, script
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
    """mpi4py does this at a stage of Python's exit that a trial does not go through."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi and mpi.Is_initialized() and not mpi.Is_finalized():
        mpi.Finalize()


def _run(job: Job, warnings: list[str], variables: dict[str, Any]) -> Any:
    program = job.program or {"run": "function"}
    for name in program.get("executables", ()):
        os.chmod(name, 0o755)
    for name in program.get("make", ()):
        os.makedirs(name, exist_ok=True)
    if program["run"] == "function":
        return _call(job, program)
    params = current.trial().params
    _write_values(job, program, params)
    for name, value in params.items():
        if len((text := texts.neutral(value)).encode(errors="replace")) <= LONGEST_VARIABLE:
            os.environ[texts.variable_for(name)] = text
    last = None
    try:
        last = _run_program(job, program, params, variables, warnings)
    except SystemExit as ending:
        if isinstance(ending.code, int) and ending.code:
            raise Refusal(_exit_in_words(ending.code, job)) from None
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
    # Before the function is loaded, since its modules may read a config file when imported.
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


def _run_program(
    job: Job,
    program: dict[str, Any],
    params: dict[str, Any],
    variables: dict[str, Any],
    warnings: list[str],
) -> Any:
    seeded = {**params, "seed": job.seed}
    if program["run"] == "cell":
        return cell.run(job, program, seeded, variables)
    if program["run"] == "notebook":
        notebook.run(job, program, seeded, variables)
    elif program["run"] == "script":
        script.run(job, program, seeded, variables, warnings)
    else:
        command.run(job, program, params)
    return None


def _exit_in_words(status: int, job: Job) -> str:
    """With the end of its output, which is where a program says what was wrong."""
    from .last_words import cause_in

    exiting.flush_streams()
    with AttemptFolder(Path(job.folder)).log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 16_000))
        text = environment.masked(file.read().decode(errors="replace"), job)
    cause = cause_in(text)
    ending = f"Its output ends: {cause[:300]}" if cause else "It printed nothing."
    return f"The trial exited with status {status}. {ending}"
