"""Makes an IPython shell whose outputs go into a transcript. Import it only if IPython is there."""

import base64
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ..trial import figures
from .transcript import Transcript

_INLINE = "module://matplotlib_inline.backend_inline"


def start_shell(transcript: Transcript, home: Path) -> Any:
    class Results(DisplayHook):
        """Records the value of a cell's last line."""

        def write_output_prompt(self) -> None:
            pass

        def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
            fields = {"data": format_dict, "metadata": md_dict or {}}
            transcript.add("execute_result", execution_count=self.prompt_count, **fields)

    class Displays(DisplayPublisher):
        """Records what a cell displays."""

        def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
            display_id = (options.get("transient") or {}).get("display_id")
            if options.get("update"):
                transcript.update(str(display_id), data=data, metadata=metadata or {})
            else:
                transcript.add("display_data", display_id, data=data, metadata=metadata or {})

        def clear_output(self, wait: bool = False) -> None:
            transcript.clear()

    class Shell(InteractiveShell):
        """Records tracebacks, and draws inline: nobody is there to use a widget or a window."""

        def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
            transcript.add("error", ename=etype.__name__, evalue=str(evalue), traceback=stb)

        def enable_gui(self, gui: Any = None) -> None:
            pass

        def enable_matplotlib(self, gui: Any = None) -> Any:
            return super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]

    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.separate_out = config.InteractiveShell.separate_out2 = ""
    home.mkdir(exist_ok=True)
    os.environ["MPLBACKEND"] = _INLINE
    if matplotlib := sys.modules.get("matplotlib"):  # the template has read the variable
        matplotlib.rcParams["backend"] = _INLINE
    shell = Shell.instance(
        config=config, ipython_dir=str(home), displayhook_class=Results, display_pub_class=Displays
    )
    _keep_figures(shell.display_formatter)
    return shell


def _keep_figures(formatter: Any) -> None:
    """Keep each picture that a cell displays, also if the notebook has them drawn as SVG."""
    original = formatter.format

    def keeping(value: Any, *arguments: Any, **named: Any) -> Any:
        data, metadata = original(value, *arguments, **named)
        if png := data.get("image/png"):
            with suppress(ValueError):
                figures.show(png if isinstance(png, bytes) else base64.b64decode(png))
        elif figures.picture_in(value) is value and value is not None:
            figures.show(value)
        return data, metadata

    formatter.format = keeping
