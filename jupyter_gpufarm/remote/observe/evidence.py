"""Starts the watchers, and sums up what they saw. docs/format.md lists the fields."""

import os
from pathlib import Path
from typing import Any

from ..job import AttemptFolder, Evidence, Job
from . import facts, file_access, models, replaced, seeds_in_force, termination

_LOG_END = 4000  # bytes, in which a program says what it could not find


def install() -> None:
    """Install the watchers. Call it once in an interpreter, before any trial."""
    file_access.install()
    seeds_in_force.install()
    models.install()
    termination.install()


def begin(folder: str) -> None:
    file_access.begin(folder)
    termination.begin()


def end(folder: str) -> facts.Facts:
    """Stop watching, and give the facts that the trial's processes have recorded."""
    file_access.end()
    return facts.read(folder)


def gather(
    job: Job, found: facts.Facts, variables: dict[str, Any], error: BaseException | None
) -> Evidence:
    """Give the evidence of a trial whose code has ended, with `error` or without."""
    try:
        evidence = file_access.summary(
            found, job.folder, None if error is None else _failure_text(job, error)
        )
        if job.kind == "command":
            in_force = found.get("seeds", [[{}]])[-1][0]
        else:
            in_force = seeds_in_force.in_force(job.seed)
        if variables and (others := replaced.final_values(job, variables)):
            evidence["replaced"] = others
    except Exception:  # losing the evidence is better than losing the trial's result
        return {}
    if in_force:
        evidence["seeds"] = in_force
    if "model" in found:
        evidence["models"] = len(found["model"])
    return evidence


def _failure_text(job: Job, error: BaseException) -> str:
    texts: list[str] = []
    link: BaseException | None = error
    while link is not None and len(texts) < 20:
        if isinstance(name := getattr(link, "filename", None), str):
            texts.append(repr(os.path.abspath(name)))
        texts.append(str(link)[:_LOG_END])
        link = link.__cause__ or link.__context__
    if job.kind == "command":
        texts += reversed(AttemptFolder(Path(job.folder)).log_end(_LOG_END).splitlines()[-5:])
    return "\n".join(texts)
