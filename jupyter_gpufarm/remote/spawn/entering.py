"""Turns a supervisor's fork into a trial: reads its job, and sets up its log and folder."""

import json
import os
import pickle
import sys
from collections.abc import Callable
from typing import NoReturn

from ..job import WORK, Job, Outcome
from ..trial import environment, failures

Run = Callable[[Job, int], NoReturn]


def enter(line: int, run: Run) -> NoReturn:
    """Turn this fork of the supervisor into the trial whose order comes on the socket `line`."""
    try:
        job = take_order(line)
        log = os.open(f"{job.folder}/log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)
        os.chdir(f"{job.folder}/{WORK}")
        run(job, line)
    except Exception as error:
        answer(line, failures.explain(error))
    finally:
        os._exit(1)


def take_order(line: int) -> Job:
    """Read a job, and set the variables that come with it."""
    order = b""
    while piece := os.read(line, 65536):
        order += piece
    fields, variables = pickle.loads(order)
    for name, value in variables.items():  # `update` would touch more pages
        os.environ[name] = value
    return Job(**fields)


def answer(line: int, outcome: Outcome) -> None:
    """Send the trial's outcome to the agent, if that is still there."""
    text = json.dumps(vars(outcome)).encode() + b"\n"
    try:
        while text:
            text = text[os.write(line, text) :]
    except OSError:
        return


def run_in_new_interpreter(job: Job, line: int) -> NoReturn:
    with open(f"{job.folder}/job.json", "w") as file:
        json.dump(vars(job), file)
    os.set_inheritable(line, True)
    command = environment.python_command(sys.executable, "trial.trial_main", file.name, str(line))
    os.execv(sys.executable, command)
