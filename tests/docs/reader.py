"""Follow a page of the manual as its reader would: in a new notebook, with a terminal beside it."""

import contextlib
import io
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path
from unittest import mock

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from jupyter_gpufarm.errors import GpuFarmWarning
from tests.docs.pages import Step, steps

_PROMPT = "(Pdb) "


@contextlib.contextmanager
def reader_in(folder: Path):
    """Give a `Reader` who works in this folder, and undo what they change in this process."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    main = sys.modules["__main__"]
    with contextlib.chdir(folder), mock.patch.dict(os.environ, PATH=path):
        config = Config(HistoryManager={"enabled": False})
        try:
            yield Reader(InteractiveShell.instance(config=config, colors="nocolor"))
        finally:
            InteractiveShell.clear_instance()
            sys.modules["__main__"] = main


class Reader:
    def __init__(self, shell: InteractiveShell):
        self._shell = shell

    def follow(self, page: Path) -> dict:
        """Take every step of the page, and return the notebook's variables.

        Each step must succeed, give the output that the page shows, and draw no other warning.
        """
        for step in steps(page):
            if step.save_as:
                Path(step.save_as).write_text(step.code)
                continue
            output = self._cell(step) if step.language == "python" else self._terminal(step)
            print(f"--- {step.place} ---\n{output}")
            assert shows(step.shown or "", output), f"{step.place} gives other output than shown"
            warned = re.findall(r"^(?:GpuFarm)?Warning: (.{,20})", output, re.MULTILINE)
            hidden = [text for text in warned if text not in (step.shown or "")]
            assert not hidden, f"{step.place} draws a warning that the page does not show"
        return self._shell.user_ns

    def _cell(self, step: Step) -> str:
        output = io.StringIO()
        with (
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
            mock.patch("sys.stdin", _Keyboard(step.shown or "")),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("always", GpuFarmWarning)
            warnings.showwarning = lambda text, kind, *_: print(f"\n{kind.__name__}: {text}")
            result = self._shell.run_cell(step.code, store_history=True)
        assert result.success, f"{step.place} failed:\n{output.getvalue()}"
        return output.getvalue()

    def _terminal(self, step: Step) -> str:
        command = ["bash", "-e", "-o", "pipefail", "-c", step.code]
        done = subprocess.run(
            command, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == 0, f"{step.place} failed:\n{done.stdout}"
        return done.stdout


class _Keyboard(io.StringIO):
    """Types what the page shows after the debugger's prompts, and echoes it as a terminal does."""

    def __init__(self, shown: str):
        lines = shown.splitlines(keepends=True)
        super().__init__(
            "".join(line[len(_PROMPT) :] for line in lines if line.startswith(_PROMPT))
        )

    def readline(self, *size):
        print(line := super().readline(*size), end="")
        return line


def shows(shown: str, output: str) -> bool:
    """Tell whether `shown` is a part of `output`. In it, `...` stands for any text.

    Spaces and line breaks don't count. Nor do the digits of numbers with four or more decimals,
    since those are measured, and differ between processors.
    """

    def plain(text):
        return re.sub(r"\s+", "", re.sub(r"\d+\.\d{4,}(e-\d+)?", "#", text))

    pattern = ".*?".join(re.escape(plain(part)) for part in shown.split("..."))
    return re.search(pattern, plain(output)) is not None
