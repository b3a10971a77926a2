"""Names the cause of a failure, which is equal for trials that failed the same way.

It is the exception's type and the user's line, since the message often holds a parameter's value.
Tracebacks are read as text: those of a command, or of a DataLoader's worker, exist only as that.
"""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..hooks.callers import is_users_file
from ..job import Outcome, Refusal

_FRAME = r'File "([^"\n]+)", line (\d+)'
_EXCEPTION = r"((?:[\w<>]+\.)+\w+|_?[A-Z]+[a-z]\w*)(?:: (.*)|:?$)"
_MARGIN = r"^(\[\w+\]: ?)*( *\| )?"  # PyTorch's "[rank0]: ", and that of an exception group
_SOURCE = r"\.py$|^<cell>|^<ipython-input"  # not Cython's frames, whose paths are relative
_NOT_USERS = r"/lib/python\d|__autograph_generated|/torchinductor_"
_NUMBER = r"0x[0-9a-f]+|\b[0-9a-f]{8,}\b|[-+]?\d+(\.\d*)?(e[-+]?\d+)?|-?\b(nan|inf)\b"


class Explained(Refusal):
    """A failure whose outcome is known already."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.error)
        self.outcome = outcome


class Printed(NamedTuple):
    """A traceback in a log."""

    kind: str  # the exception's type, without its module
    message: str  # its first line
    frames: str
    after: list[str]  # up to the next traceback, the lines that are not indented


def of_exception(kind: str, traceback: str) -> str:
    """Name a cause as in "KeyError at train.py:12". With no line of the user's, take the last."""
    place = users_line(traceback) or _last(re.findall(_FRAME, traceback))
    return f"{kind} at {place}" if place else kind


def of_words(text: str, params: Mapping[str, Any]) -> str:
    """Name a cause that has no line: its message without numbers and the parameters' values."""
    given = [value for value in params.values() if isinstance(value, str) and value]
    for value in sorted(given, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", "#", text)
    return re.sub(r"#(, ?#)+", "#", re.sub(_NUMBER, "#", text))


def users_line(traceback: str) -> str | None:
    """Return the innermost line of the user's own code, as in "train.py:12"."""
    return _last([frame for frame in re.findall(_FRAME, traceback) if _is_users(frame[0])])


def tracebacks_in(lines: list[str]) -> list[Printed]:
    found: list[Printed] = []
    frames = ""
    for line in (re.sub(_MARGIN, "", whole) for whole in lines):
        if re.match(rf"\s+{_FRAME}", line):
            frames += f"{line}\n"
        elif frames and (raised := re.match(_EXCEPTION, line)):
            found.append(Printed(raised[1].rpartition(".")[2], raised[2] or "", frames, []))
            frames = ""
        elif found and line[:1].strip():
            found[-1].after.append(line)
    return found


def _is_users(file: str) -> bool:
    return (
        bool(re.search(_SOURCE, file)) and is_users_file(file) and not re.search(_NOT_USERS, file)
    )


def _last(frames: list[tuple[str, str]]) -> str | None:
    if not frames:
        return None
    file, line = frames[-1]
    # The folder is the attempt's own, and IPython's hash covers the values written into a cell.
    name = re.sub(r"-[0-9a-f]+>$", ">", os.path.basename(file))
    return f"{name}:{line}"
