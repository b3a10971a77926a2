"""Explains a program's exit status by the lines in which the program said what was wrong."""

import re
from pathlib import Path

from ..job import AttemptFolder, Job
from ..trial import environment, exiting
from .metrics.log_lines import COLOUR

_ERROR = r"(?i)(\S+: )?error:"
_ADVICE = r"(?i)usage:|for (full|detailed|more) |try '"
_NEAR_THE_END = 30  # lines; Fire prints its usage after the error


def explain_exit(status: int, job: Job) -> str:
    exiting.flush_streams()
    cause = cause_in(environment.masked(AttemptFolder(Path(job.folder)).log_end(16_000), job))
    ending = f"Its output ends: {cause[:300]}" if cause else "It printed nothing."
    return f"The trial exited with status {status}. {ending}"


def cause_in(output: str) -> str:
    """Return the text of a closing box, or else of a parser's error, or else the last line."""
    lines = [line.rstrip() for line in COLOUR.sub("", output).splitlines() if line.strip()]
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
