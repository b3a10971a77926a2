"""Opens pdb on an error, at the innermost frame of the user's own code."""

import linecache
import os
import pdb
import traceback
from types import FrameType, TracebackType
from typing import Any
from unittest import mock

from ...remote.hooks import callers

_CLIENT = os.path.dirname(os.path.dirname(__file__)) + os.sep


def has_users_frame(error: BaseException) -> bool:
    return _from_users_code(error) is not None


def last_lines(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).rstrip()


def enter(error: BaseException) -> None:
    """Print the traceback, and return when the user leaves the debugger."""
    frames = _from_users_code(error)
    print("".join(traceback.format_exception(type(error), error, frames)), end="")
    print(
        "In the debugger, `p NAME` prints a value, `l` lists the code and `q` leaves.", flush=True
    )

    # Defined here, since a Jupyter kernel puts its own class in `pdb.Pdb`.
    class Debugger(pdb.Pdb):
        def get_stack(self, f: Any, t: Any) -> Any:
            stack, innermost = super().get_stack(f, t)
            users = [index for index, (frame, _) in enumerate(stack) if _is_users(frame)]
            return stack, max(users, default=innermost)

    with mock.patch.object(pdb, "Pdb", Debugger):
        pdb.post_mortem(frames)


def _from_users_code(error: BaseException) -> TracebackType | None:
    """Drop the frames that started the user's code."""
    entry = error.__traceback__
    while entry and not _is_users(entry.tb_frame):
        entry = entry.tb_next
    return entry


def _is_users(frame: FrameType) -> bool:
    """Code that a library generates, such as a dataclass's `__init__`, has no lines to show."""
    file = frame.f_code.co_filename
    return (
        callers.is_users(frame) and not file.startswith(_CLIENT) and bool(linecache.getlines(file))
    )
