"""A sweep's progress as text, for `Sweep.wait` and the CLI."""

import shutil
import sys
import time
from collections.abc import Callable

from ..spec.api.views import SweepView

_PIPE_PERIOD = 10.0


def in_notebook() -> bool:
    return "ipykernel" in type(sys.stderr).__module__


def has_magics() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell is not None and shell.find_line_magic("gpufarm") is not None


def headline(view: SweepView) -> str:
    counts = view.counts
    others = {name: getattr(counts, name) for name in ("running", "failed", "cancelled", "stopped")}
    parts = [f"{counts.done} of {counts.total} done"]
    parts += [f"{count} {name}" for name, count in others.items() if count]
    return ", ".join(parts) + (" on CPU slots" if view.kind == "cpu" else "")


def status_line(view: SweepView) -> str:
    line = f"{view.name}: {headline(view)}"
    if view.state != "running":
        line += f" ({view.state})"
    elif view.reason:
        line += f". {view.reason}"
    elif view.seconds_left and view.seconds_left >= 60:
        line += f", about {view.seconds_left / 60:.0f} min left"
    return line


def failures(view: SweepView) -> str:
    lines = [f"  {group.count} x {group.message}" for group in view.failures[:5]]
    hint = (
        f'  Look at one with gf.get("{view.name}").trials()[-1].logs() or .debug(). '
        "retry(code=...) runs them again with mended code."
    )
    return "\n".join([*lines, hint]) if lines else ""


class Progress:
    """One line that is redrawn on a terminal or in a notebook; in a pipe, a line now and then."""

    def __init__(self, line_of: Callable[[SweepView], str] = status_line) -> None:
        self._line_of = line_of
        self._redraws = sys.stderr.isatty() or in_notebook()
        self._shown = ""
        self._shown_at = -_PIPE_PERIOD

    def show(self, view: SweepView) -> None:
        self.show_line(self._line_of(view), is_last=view.state != "running")

    def show_line(self, line: str, is_last: bool = False) -> None:
        due = is_last or time.monotonic() - self._shown_at >= _PIPE_PERIOD
        if sys.stderr.isatty():
            line = line[: shutil.get_terminal_size().columns - 1]
        if line == self._shown or not (self._redraws or due):
            return
        text = f"\r{line.ljust(len(self._shown))}" if self._redraws else f"{line}\n"
        print(text, end="", file=sys.stderr, flush=True)
        self._shown, self._shown_at = line, time.monotonic()

    def close(self) -> None:
        if self._redraws and self._shown:
            print(file=sys.stderr)


def tell(text: str) -> None:
    """Print a remark. A notebook draws standard error in pink, which reads as a failure."""
    print(text, file=sys.stdout if in_notebook() else sys.stderr)
