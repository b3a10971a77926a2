"""Explains a program's exit status by the lines in which the program said what was wrong."""

import re
import signal
import traceback
from pathlib import Path

from ..job import AttemptFolder, Job, Outcome
from ..spawn import exit_reasons
from ..trial import causes, environment, exiting
from .metrics.log_lines import COLOUR

_ERROR = r"(?i)(\S+: )?error:"
_ADVICE = r"(?i)usage:|for (full|detailed|more) |try '"
_NEAR_THE_END = 30  # lines; Fire prints its usage after the error
_LONGEST = 300
_SILENT = "It printed nothing."


def explain_exit(ending: SystemExit, job: Job) -> Outcome:
    """Explain an exit with a status, by the traceback that the log ends in or by its last words."""
    exiting.flush_streams()
    log = environment.masked(AttemptFolder(Path(job.folder)).log_end(64_000), job)
    is_aborted = ending.code == 128 + signal.SIGABRT  # as a shell reports it
    if is_aborted and (check := exit_reasons.failed_check(log)):
        return check
    exited = f"The trial exited with status {ending.code}."
    if raised := _fatal_traceback(log):
        said = f"{raised.kind}: {raised.message}".removesuffix(": ")
        words = f"{exited} It raised {said[:_LONGEST]}"
        cause = causes.of_exception(raised.kind, raised.frames)
        whole = "\n".join([said, *raised.after])
    else:
        said = whole = cause_in(log)
        words = f"{exited} Its output ends: {said[:_LONGEST]}" if said else f"{exited} {_SILENT}"
        place = causes.users_line("".join(traceback.format_tb(ending.__traceback__)))
        cause = f"status {ending.code} at {place}" if place else causes.of_words(words, job.params)
    return exit_reasons.recognize(whole, said[:_LONGEST]) or Outcome(words, cause=cause)


def _fatal_traceback(log: str) -> causes.Printed | None:
    """Find the traceback that ended the program, and pass over those of a launcher after it."""
    found = causes.tracebacks_in(_lines(log))
    users = [each for each in found if causes.users_line(each.frames)]
    if users and users[-1] is not found[-1]:  # the last traceback is a launcher's
        return _culprit(users)
    # A program may log an error and go on.
    return found[-1] if found and len(found[-1].after) < _NEAR_THE_END else None


def _culprit(tracebacks: list[causes.Printed]) -> causes.Printed:
    """Pick the traceback of the rank that failed, not of one that lost its connection to it."""
    *earlier, last = tracebacks
    if causes.misses_another_rank(last.message):
        for each in reversed(earlier):
            if len(each.after) >= _NEAR_THE_END:
                break  # the program went on long after this error
            # Python joins chained tracebacks with a line that speaks of "the above exception".
            was_handled = any("the above exception" in line.lower() for line in each.after)
            if not (was_handled or causes.misses_another_rank(each.message)):
                return each
    return last


def _lines(output: str) -> list[str]:
    return [line.rstrip() for line in COLOUR.sub("", output).splitlines() if line.strip()]


def cause_in(output: str) -> str:
    """Return the text of a closing box, or else of a parser's error, or else the last line."""
    lines = _lines(output)
    tops = [at for at, line in enumerate(lines) if line.lstrip().startswith(("╭", "┌", "┏"))]
    if tops and lines[-1].lstrip().startswith(("╰", "└", "┗")):
        title, *inside = map(_without_borders, lines[tops[-1] :])
        said = _joined(inside)
        return said if title.lower() in said.lower() else f"{title}: {said}"
    lines = lines[-_NEAR_THE_END:]
    for at in reversed(range(len(lines))):
        after = lines[at + 1 :]
        is_last = all(line[0].isspace() for line in after) or re.match(_ADVICE, after[0])
        if re.match(_ERROR, lines[at]) and is_last:
            return _joined(lines[at:])
    worded = [line for line in lines if re.search(r"\w", line)] or lines
    return _without_borders(worded[-1]) or worded[-1].strip() if worded else ""


def _without_borders(line: str) -> str:
    return re.sub("[\u2500-\u257f]+", " ", line).strip()


def _joined(lines: list[str]) -> str:
    """Join the lines up to the advice on how to get help."""
    end = next((at for at, line in enumerate(lines) if at and re.match(_ADVICE, line)), None)
    return " ".join(" ".join(lines[:end]).split())
