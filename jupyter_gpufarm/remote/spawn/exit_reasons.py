"""Explains in plain words why a trial's process ended without sending an outcome."""

import signal
from typing import TypedDict

from ..job import Outcome
from . import memory

OUT_OF_MEMORY = "out of memory"
USE_LESS_MEMORY = (
    "Load less data at once, use fewer DataLoader workers, or pick a profile with more memory."
)
_SEE_LOG = "Its log shows the line of Python that was running."
_CRASHES: dict[int, str] = {
    signal.SIGSEGV: f"The trial crashed in native code (segmentation fault). {_SEE_LOG}",
    signal.SIGABRT: f"The trial was aborted, by os.abort() or by a native library. {_SEE_LOG}",
    signal.SIGFPE: f"The trial crashed on an arithmetic fault in native code. {_SEE_LOG}",
    signal.SIGILL: (
        "The trial crashed on an instruction that the worker's CPU lacks. Use a build of the "
        f"library for that CPU. {_SEE_LOG}"
    ),
}


class ProcessEnd(TypedDict, total=False):
    """What a supervisor tells the agent when a trial is gone. Empty if the supervisor died."""

    status: int  # negative for a signal
    oom: bool  # after a SIGKILL, whether the kernel counted a kill for lack of memory
    limit: int | None  # the bytes that the worker may use
    error: str  # why it could not fork


def explain(ending: ProcessEnd, asked_to_stop: bool) -> Outcome:
    """Turn the supervisor's last message into an outcome."""
    if "error" in ending:
        return not_started(ending["error"])
    if "status" not in ending:
        return Outcome(
            "The process that watched over the trial was killed on the worker, so the trial was "
            "ended too. If that happens again, the worker may be short of memory.",
            cause="supervisor killed",
            signal=int(signal.SIGKILL),
        )
    status = ending["status"]
    if status >= 0:
        return exited(status) if status else Outcome()
    outcome = _killed(-status, ending, asked_to_stop)
    outcome.signal = -status
    return outcome


def exited(status: int) -> Outcome:
    return Outcome(
        f"The trial exited with status {status}. The end of its log may say why.",
        cause=f"exit status {status}",
    )


def stopped() -> Outcome:
    return Outcome("The trial was stopped before it finished.", cause="stopped")


def not_started(reason: str, output: str | None = None) -> Outcome:
    return Outcome(
        f"The worker could not start a process for the trial: {reason}",
        cause="could not start",
        traceback=output,
    )


def out_of_shared_memory(subject: str) -> Outcome:
    return Outcome(
        f"{subject} ran out of shared memory ({memory.shared_memory()}). Use num_workers=0 or a "
        "smaller batch in the DataLoader, or have the workers given a larger /dev/shm.",
        cause="out of shared memory",
    )


def _killed(number: int, ending: ProcessEnd, asked_to_stop: bool) -> Outcome:
    if asked_to_stop and number in (signal.SIGTERM, signal.SIGKILL):
        return stopped()
    if number == signal.SIGKILL:
        return _sigkill(ending.get("oom"), ending.get("limit"))
    if number == signal.SIGBUS:
        return out_of_shared_memory("The trial died of a bus error (SIGBUS), most likely as it")
    name = next((known.name for known in signal.Signals if known == number), f"signal {number}")
    words = f"The trial was ended by {name}, sent by its own code or by something on the worker."
    return Outcome(_CRASHES.get(number, words), cause=name)


def _sigkill(oom: bool | None, limit: int | None) -> Outcome:
    if oom:
        size = f" (the limit is {memory.in_words(limit)})" if limit else ""
        words = f"The system killed the trial as the worker ran out of memory{size}."
        return Outcome(f"{words} {USE_LESS_MEMORY}", cause=OUT_OF_MEMORY)
    # A kill that the kernel didn't count may still be for memory: Slurm and earlyoom do their own.
    counted = "" if oom is None else ", though the kernel counted no such kill"
    return Outcome(
        "The trial was killed from outside (SIGKILL). That is most often because the worker ran "
        f"out of memory{counted}. {USE_LESS_MEMORY}",
        cause="SIGKILL",
    )
