"""Records a SIGTERM that the code handles itself.

Such code often stops early and ends as if it had finished. The file `terminated` tells the agent
that the result is incomplete.
"""

import os
import signal
import sys
from typing import Any

from . import facts

_SIGTERM = int(signal.SIGTERM)
_main_process = 0  # not its forks: a pool ends its own workers with SIGTERM


def install() -> None:
    module: Any = sys.modules["_signal"]  # which `signal` calls, however it was imported
    set_handler, get_handler = module.signal, module.getsignal

    def set_watched(number: int, handler: Any) -> Any:
        is_watched = number == _SIGTERM and callable(handler)
        return _unwrapped(set_handler(number, _Handler(handler) if is_watched else handler))

    module.signal = set_watched
    module.getsignal = lambda number: _unwrapped(get_handler(number))


def begin() -> None:
    global _main_process
    _main_process = os.getpid()


class _Handler:
    """Writes the file `terminated`, and then calls the code's `own` handler."""

    def __init__(self, own: Any) -> None:
        self.own = own

    def __call__(self, number: int, frame: Any) -> Any:
        if os.getpid() == _main_process and (folder := facts.attempt_folder()):
            os.close(os.open(f"{folder}/terminated", os.O_WRONLY | os.O_CREAT, 0o600))
        return self.own(number, frame)


def _unwrapped(handler: Any) -> Any:
    return handler.own if isinstance(handler, _Handler) else handler
