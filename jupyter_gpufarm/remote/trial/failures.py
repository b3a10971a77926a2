"""Explains an exception of the user's code in plain words, with the way out."""

import gc
import os
import re
import signal
import sys
from pathlib import Path
from traceback import TracebackException

from ..job import AttemptFolder, Job, Outcome, Pause, Refusal
from ..spawn import exit_reasons
from . import causes, scalars

_OUR_FRAMES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<frozen importlib")
_LONGEST_MESSAGE = 300
_LONGEST_TRACEBACK = 20_000


def explain(error: BaseException, job: Job | None = None) -> Outcome:
    """Describe `error`. Leave out the folder of the `job`, which means nothing to the user."""
    folder = Path(job.folder) if job else None
    if isinstance(error, causes.Explained):
        return error.outcome
    if isinstance(error, Refusal):
        words = _message(error, folder)
        cause = causes.of_words(words, job.params if job else {})
        return Outcome(words, cause=cause, pauses=isinstance(error, Pause))
    details = TracebackException.from_exception(error)
    _drop_our_frames(details)
    summary = _summary(error, details, folder)
    known = next(filter(None, (_known(link, summary, folder) for link in _chain(error))), None)
    outcome = known or Outcome(summary)
    text = scalars.text("".join(details.format()))
    outcome.cause = outcome.cause or causes.of_exception(type(error).__name__, text)
    if len(text) > _LONGEST_TRACEBACK:
        half = _LONGEST_TRACEBACK // 2
        text = f"{text[:half]}\n[...]\n{text[-half:]}"
    outcome.traceback = text
    return outcome


def _chain(error: BaseException) -> list[BaseException]:
    """List the error and its causes, since frameworks wrap the faults that we know."""
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and len(chain) < 10:
        chain.append(cause)
    return chain


def _known(error: BaseException, summary: str, folder: Path | None) -> Outcome | None:
    """Explain a fault that has a known way out. Only those of the worker come with a cause."""
    text = _message(error, folder)
    text += _deaths_of_workers(text)
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        return Outcome(exit_reasons.exited(error.code).error)
    if known := exit_reasons.recognize(f"{type(error).__name__}: {text}", summary):
        return known
    if isinstance(error, SystemExit):
        return Outcome(f"The trial called sys.exit: {_one_line(text)}")
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _missing_module(error.name)
    if isinstance(error, FileNotFoundError):
        return Outcome(
            f"{summary.rstrip('.')}. Workers don't see the notebook's files: send them with "
            "include= and open them by a relative path, or read them from shared storage."
        )
    return None


def _deaths_of_workers(text: str) -> str:
    """Say what killed a DataLoader's workers, if PyTorch noticed only that they are gone."""
    gone = re.search(r"DataLoader worker \(pid\(s\) ([\d, ]+)\) exited unexpectedly", text)
    if gone is None:
        return ""
    pids, kind = gone[1].split(", "), sys.modules["multiprocessing.process"].BaseProcess
    workers = [each for each in gc.get_objects() if issubclass(type(each), kind) and each._popen]
    codes = [each._popen.returncode or 0 for each in workers if str(each._popen.pid) in pids]
    return "".join(f" killed by signal: {signal.strsignal(-code)}" for code in codes if code < 0)


def _missing_module(name: str) -> Outcome:
    package = name.partition(".")[0]
    if package != name and package in sys.modules:
        fault = f"The worker's '{package}' has no module '{name}'. Install the notebook's"
    else:
        fault = f"The worker has no package '{package}'. Install it"
    return Outcome(
        f"{fault} with pip= or in the workers' image. If it is your own code, send it with "
        "include=."
    )


def _summary(error: BaseException, details: TracebackException, folder: Path | None) -> str:
    name = type(error).__name__
    if message := _one_line(_message(error, folder)):
        return f"{name}: {message.removeprefix(f'{name}: ')}"
    if not details.stack:
        return name
    frame = details.stack[-1]
    return f"{name} in {frame.name}" + (f": {_one_line(frame.line)}" if frame.line else "")


def _message(error: BaseException, folder: Path | None) -> str:
    try:
        text = scalars.text(error)
    except Exception:
        return ""
    for place in (AttemptFolder(folder).work, folder) if folder else ():
        text = text.replace(f"{place}/", "")
    return text


def _one_line(text: str) -> str:
    lines = text.strip().splitlines() or [""]
    # A DataLoader passes on the error of its worker as a whole traceback.
    line = lines[-1] if "Traceback (most recent call last)" in text else " ".join(lines)
    line = " ".join(line.split())
    return line if len(line) <= _LONGEST_MESSAGE else line[:_LONGEST_MESSAGE] + "..."


def _drop_our_frames(details: TracebackException) -> None:
    pending = [details]
    for link in pending:
        theirs = [frame for frame in link.stack if not frame.filename.startswith(_OUR_FRAMES)]
        link.stack[:] = theirs or link.stack[-1:]  # if the fault is in our code, say where
        pending += filter(None, [link.__cause__, link.__context__, *(link.exceptions or [])])
