"""Tells the caller of `gf.run` about figures and the error, while the trial still runs.

Each is a line of JSON in the attempt's `live` file, which the agent sends as it does the log. A
Python that a command starts imports this module too, so it must run on Python 3.10.
"""

from __future__ import annotations

import binascii
import json
import os
from contextlib import suppress

VARIABLE = "GPUFARM_CALL"  # it is set in the trial of a call
MOST_BYTES = 100_000_000


def add_figure(outputs: str, png: bytes) -> bool:
    """Send a figure, if a caller waits. Return False if it was left out for lack of room."""
    folder = os.path.dirname(outputs)
    with suppress(OSError):
        if os.path.getsize(f"{folder}/live") > MOST_BYTES:
            return False
    if VARIABLE in os.environ:
        add(folder, figure=png)
    return True


def add(folder: str, **parts: bytes) -> None:
    """Append a line. It has the size of the log so far, so that the caller can keep the order."""
    line = {name: binascii.b2a_base64(data, newline=False).decode() for name, data in parts.items()}
    with suppress(OSError), open(f"{folder}/live", "ab", buffering=0) as file:
        file.write(json.dumps({"at": os.path.getsize(f"{folder}/log"), **line}).encode() + b"\n")
