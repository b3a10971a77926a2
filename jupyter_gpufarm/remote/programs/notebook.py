"""Runs a notebook from top to bottom.

IPython runs in the trial's own process rather than as a kernel. So a notebook forks from the warm
template, and is seeded, watched, cancelled and explained as a function is.
"""

import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import Any

from ..hooks import seeding
from ..job import Job, Refusal
from . import script
from .metrics import claims
from .passing import editing
from .transcript import Transcript


def run(job: Job, program: dict[str, Any], values: dict[str, Any], results: dict[str, Any]) -> None:
    """Run the cells, and put the notebook's variables in `results`."""
    if importlib.util.find_spec("IPython") is None:
        raise Refusal(
            f"A notebook needs IPython, which the worker's {sys.executable} lacks. "
            'Pass pip=["ipython"], or have it installed in the workers\' image.'
        )
    from .shell import start_shell

    path = Path(program["path"]).absolute()
    cells = json.loads(Path(job.payload["notebook"]).read_bytes())
    for index, cell in enumerate(cells):
        cell["source"] = editing.edited(cell["source"], index, program["edits"], values)
    claims.sources += [cell["source"] for cell in cells]
    transcript = Transcript(cells, path.name, job)
    shell = start_shell(transcript, Path(job.folder, "ipython"))
    script.put_on_path(path.parent, program["folders"])
    path.parent.mkdir(parents=True, exist_ok=True)
    os.chdir(path.parent)  # as Jupyter does
    os.environ["PWD"] = str(path.parent)
    seeding.seed_everything(job.seed)
    try:
        for index, cell in enumerate(cells):
            tags = cell["metadata"]["tags"]
            if cell["cell_type"] != "code" or "skip-execution" in tags:
                continue
            with transcript.cell(index, shell.execution_count):
                result = shell.run_cell(cell["source"], store_history=True)
            error = result.error_before_exec or result.error_in_exec
            if error is not None and "raises-exception" not in tags:
                error.add_note(f"In cell {index + 1} of {path.name}, which is among the outputs.")
                raise error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
    finally:
        results.update(shell.user_ns)
