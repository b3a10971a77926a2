"""Answers the server's questions about a profile, which it reads as JSON from standard input.

It is a process of its own because importing dask-jobqueue takes over SIGINT, and fails on any
thread but the main one.
"""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from ...errors import InvalidSweep
from ...spec.profile import Profile
from ..base import BackendError
from .batch_commands import Commands, Refused
from .cluster_folder import ClusterFolder
from .job_request import Request
from .job_script import job_for

_FORM = {"queue": "Queue", "cores": "Cores a job", "memory": "Memory a job", "walltime": "Walltime"}


def gpus(request: Request) -> int:
    """Check that a job can be submitted, and count its GPUs."""
    program = request.job_class.submit_command
    if shutil.which(program) is None:
        raise request.refusal(
            f"needs {request.title}'s `{program}`, which is not on the server's PATH. Start "
            "Jupyter or gpufarm on a login node."
        )
    try:
        job = job_for(request, ClusterFolder(Path("gpufarm")), "tls://nowhere", None)
    except (ValueError, TypeError, LookupError) as error:
        raise request.refusal(f"has options that dask-jobqueue refuses: {error}") from None
    try:
        asyncio.run(Commands(request.profile.backend, "", dict(os.environ)).check(job))
    except Refused as refusal:
        raise request.refusal(
            f"asks for a job that {request.title} refuses: {refusal}. Correct the profile's "
            "options."
        ) from None
    return request.gpus


def form(request: Request) -> list[dict[str, Any]]:
    return [
        {
            "field": name,
            "label": label,
            "default": request.options[name] or "",
            "spec": {"type": "int", "min": 1} if name == "cores" else {"type": "string"},
        }
        for name, label in _FORM.items()
        if name in request.options
    ]


def answer(question: str, profile: Profile) -> dict[str, Any]:
    try:
        return {"answer": {"gpus": gpus, "form": form}[question](Request(profile))}
    except (InvalidSweep, BackendError) as error:
        return {"refusal": str(error)}


if __name__ == "__main__":
    print(json.dumps(answer(sys.argv[1], Profile.model_validate_json(sys.stdin.read()))))
