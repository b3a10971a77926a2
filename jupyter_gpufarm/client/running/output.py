"""Shows what the trial of a call prints and draws, and until then what it waits for."""

import base64
import codecs
import sys
import time
from typing import Any

from ...spec.api.call_models import CallNews, Position
from .. import progress
from ..trial import Trial

_QUIET = 1.0  # seconds; a shorter wait gets no line


class Output:
    """Writes the log to standard output, with each figure where it was drawn."""

    def __init__(self) -> None:
        self.error: dict[str, bytes] = {}  # of the last attempt, as `remote/results/raised.py` sent
        self._began = time.monotonic()
        self._waiting: progress.Progress | None = None
        self._in_line = False
        self._unshown = 0  # figures, outside a notebook
        self._begin_attempt(1)

    def show(self, news: CallNews, position: Position) -> None:
        """Show what has come since `position`."""
        if position.attempt != self._attempt:
            self._take_due(None)
            self.end_line()
            progress.tell(f"Attempt {position.attempt}: the last one failed or lost its worker.")
            self._begin_attempt(position.attempt)
        self._due += news.live
        log, at = base64.b64decode(news.log), position.log
        while self._due and self._due[0]["at"] <= at + len(log):
            size = max(0, self._due[0]["at"] - at)
            self._write(log[:size])
            log, at = log[size:], at + size
            self._take_due(1)
        self._write(log)
        if news.is_over:
            self._take_due(None)
        view = news.sweep
        if view.reason and not news.is_over and time.monotonic() - self._began > _QUIET:
            if self._waiting is None:
                self.end_line()
                self._waiting = progress.Progress(lambda view: _waiting_for(view.reason or ""))
            self._waiting.show(view)
        elif not view.reason:
            self._stop_waiting()

    def tell_of_figures(self, trial: Trial) -> None:
        if self._unshown and (
            files := [str(path) for name, path in trial.outputs().items() if name.endswith(".png")]
        ):
            self.end_line()
            more = f", and {len(files) - 1} more" * (len(files) > 1)
            progress.tell(f"Its figures were saved: {files[0]}{more}.")

    def end_line(self) -> None:
        """Make sure that what is printed next begins on a line of its own."""
        self._stop_waiting()
        if self._in_line:
            print(flush=True)
            self._in_line = False

    close = end_line

    def _begin_attempt(self, attempt: int) -> None:
        self._attempt, self.error = attempt, {}
        self._due: list[dict[str, Any]] = []  # lines of `live` that the log has yet to reach
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def _stop_waiting(self) -> None:
        if self._waiting is not None:
            self._waiting.close()
            self._waiting = None

    def _write(self, data: bytes) -> None:
        # After an error the log has only its traceback, which is shown when it is raised here.
        if not self.error and (text := self._decoder.decode(data)):
            self._stop_waiting()
            encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
            print(text.encode(encoding, "replace").decode(encoding), end="", flush=True)
            self._in_line = not text.endswith("\n")

    def _take_due(self, count: int | None) -> None:
        for line in self._due[:count]:
            parts = {name: base64.b64decode(text) for name, text in line.items() if name != "at"}
            if "error" in parts:
                self.error = parts
            elif progress.in_notebook():
                from IPython.display import Image, display

                self.end_line()
                display(Image(parts["figure"], format="png"))
            else:
                self._unshown += 1
        del self._due[:count]


def _waiting_for(reason: str) -> str:
    return f"Waiting for a worker: {reason}" if reason[:1].isdigit() else reason
