"""Explains an exception of the user's code in plain words, with the way out."""

import errno
import gc
import os
import re
import signal
import sys
from pathlib import Path
from traceback import TracebackException

from ..job import AttemptFolder, Outcome, Pause, Refusal
from ..spawn import exit_reasons
from . import scalars

_OUR_FRAMES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<frozen importlib")
_LONGEST_MESSAGE = 300
_LONGEST_TRACEBACK = 20_000
_GPU_MEMORY = (
    r"CUDA out of memory|CUDA error: out of memory|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAlloc"
    r"|CU\w+_STATUS_ALLOC_FAILED|OOM when allocating .*GPU|RESOURCE_EXHAUSTED: Out of memory"
    r"|Out of memory allocating"
)
_SHARED_MEMORY = (
    r"killed by signal: Bus error|insufficient shared memory|unable to allocate shared memory"
    r"|unable to \w+ .*</torch_.*(No space left|Cannot allocate)"
)
_HOST_MEMORY = r"DefaultCPUAllocator: (can't allocate|not enough)|killed by signal: Killed"


def explain(error: BaseException, folder: Path | None = None) -> Outcome:
    """Describe `error`. Leave out the attempt's `folder`, so that equal faults read the same."""
    if isinstance(error, Refusal):
        words = _message(error, folder)
        return Outcome(words, cause=without_numbers(words), pauses=isinstance(error, Pause))
    details = TracebackException.from_exception(error)
    _drop_our_frames(details)
    summary = _summary(error, details, folder)
    known = next(filter(None, (_known(link, summary, folder) for link in _chain(error))), None)
    outcome = known or Outcome(summary, cause=without_numbers(summary))
    text = scalars.text("".join(details.format()))
    if len(text) > _LONGEST_TRACEBACK:
        half = _LONGEST_TRACEBACK // 2
        text = f"{text[:half]}\n[...]\n{text[-half:]}"
    outcome.traceback = text
    return outcome


def without_numbers(text: str) -> str:
    number = r"0x[0-9a-f]+|\b[0-9a-f]{8,}\b|[-+]?\d+(\.\d*)?(e[-+]?\d+)?|-?\b(nan|inf)\b"
    return re.sub(r"#(, ?#)+", "#", re.sub(number, "#", text))


def _chain(error: BaseException) -> list[BaseException]:
    """List the error and its causes, since frameworks wrap the faults that we know."""
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and len(chain) < 10:
        chain.append(cause)
    return chain


def _known(error: BaseException, summary: str, folder: Path | None) -> Outcome | None:
    text = _message(error, folder)
    text += _deaths_of_workers(text)
    if isinstance(error, SystemExit):
        if isinstance(error.code, int):
            return exit_reasons.exited(error.code)
        words = f"The trial called sys.exit: {_one_line(text)}"
        return Outcome(words, cause=without_numbers(words))
    if re.search(_GPU_MEMORY, text):
        return Outcome(
            "The GPU ran out of memory. Use a smaller batch or model, or a profile with larger "
            f"GPUs. ({summary})",
            cause="GPU out of memory",
        )
    if re.search(_SHARED_MEMORY, text):
        return exit_reasons.out_of_shared_memory("The trial")
    if isinstance(error, MemoryError) or re.search(_HOST_MEMORY, text):
        words = f"The worker ran out of memory. {exit_reasons.USE_LESS_MEMORY} ({summary})"
        return Outcome(words, cause=exit_reasons.OUT_OF_MEMORY)
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if full or re.search(r"No space left on device|PytorchStreamWriter failed writing", text):
        return Outcome(
            "The worker's disk is full. Write fewer or smaller files, or pick a profile with more "
            f"disk. ({summary})",
            cause="disk full",
        )
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _missing_module(error.name)
    if isinstance(error, FileNotFoundError):
        return Outcome(
            f"{summary.rstrip('.')}. Workers don't see the notebook's files: send them with "
            "include= and open them by a relative path, or read them from shared storage.",
            cause=without_numbers(summary),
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
        "include=.",
        cause=f"missing module {name}",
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
