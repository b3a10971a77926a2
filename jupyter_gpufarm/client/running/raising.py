"""Makes the error that `gf.run` raises when its trial is not done."""

import builtins
import contextlib
import functools
import io
import re
from typing import Any

from ...errors import GpuFarmError
from ...remote.results import restoring
from ...remote.trial import frames
from ...spec.api.views import SweepView
from ..sweep import Sweep
from ..trial import Trial


class RemoteTraceback(Exception):
    """The cause of an error that happened on a worker. Its text is the traceback there."""


def error_of(sweep: Sweep, view: SweepView, trial: Trial, sent: dict[str, bytes]) -> Exception:
    """`sent` is what `remote/results/raised.py` made of the exception, if there was one."""
    if trial.state != "failed" and view.state == "paused":
        reason = re.sub(r"(?i)(?<=\.) [^.]*\bresume\b[^.]*\.", "", view.reason or "It was paused.")
        return GpuFarmError(f"The call could not run, and was cancelled. {reason}")
    if trial.state != "failed":
        return GpuFarmError(f"The call '{sweep.name}' was cancelled from elsewhere.")
    summary, traceback = trial.error or "", sweep._get(f"trials/{trial.id}/result")["traceback"]
    error = _rebuilt(sent)
    notes = [summary] if error is not None and _has_advice(summary, error) else []
    notes.append(f'To run it here, into the debugger: gf.get("{sweep.name}").trials()[0].debug()')
    # IPython shows these lines in place of our own frames, which say nothing.
    lines = [summary] if error is None or not traceback else []
    if error is None:
        error = GpuFarmError(summary)
    if traceback:
        variables: Any = trial.frames
        text = f"{traceback}{frames.as_text(variables)}".rstrip()
        error.__cause__ = RemoteTraceback(f"on the worker\n{text}")
        lines = [text, "", *lines]
    with contextlib.suppress(AttributeError, TypeError):  # a frozen class takes no attributes
        for note in notes:
            error.add_note(note)
        error._render_traceback_ = functools.partial(list, [*lines, *notes])  # type: ignore[attr-defined]
    return error


def _has_advice(summary: str, error: Exception) -> bool:
    """Say whether the trial's one-line error adds something to the exception's own words."""
    words = " ".join(f"{type(error).__name__}: {error}".split())
    return bool(str(error)) and summary.removesuffix("...") not in words


def _rebuilt(sent: dict[str, bytes]) -> Exception | None:
    """Rebuild the exception, or else make one of the built-in class that it inherits from."""
    base = getattr(builtins, sent.get("base", b"").decode(), None)
    if not (isinstance(base, type) and issubclass(base, Exception)):
        return None  # a SystemExit must not end the caller
    message = sent["message"].decode(errors="replace")
    with contextlib.suppress(Exception):  # this process may lack its package
        classes = functools.partial(io.BytesIO, sent["classes"])
        loaded, _ = restoring.load(io.BytesIO(sent["error"]), classes, restoring.stored)
        kind, arguments, state = loaded
        error: Exception = base.__new__(kind, *arguments)
        base.__init__(error, *arguments)
        base.__setstate__(error, state[0] if state else None)
        if str(error) or not message:
            return error
    with contextlib.suppress(TypeError):
        return None if base is Exception else base(message)
    return None
