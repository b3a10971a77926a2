"""Telling the user's own code from that of libraries, on the call stack."""

from __future__ import annotations

import os
from types import FrameType

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_SUPPLIED = (os.path.dirname(os.__file__) + os.sep, "<frozen", _OURS)


def is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return not file.startswith(_SUPPLIED) and "-packages/" not in file
