"""Tells whether a frame on the call stack is the user's own code or a library's."""

import os
from types import FrameType

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_NOT_USERS = (os.path.dirname(os.__file__) + os.sep, "<frozen", _OURS)


def is_users(frame: FrameType) -> bool:
    return is_users_file(frame.f_code.co_filename)


def is_users_file(file: str) -> bool:
    return not file.startswith(_NOT_USERS) and "-packages/" not in file
