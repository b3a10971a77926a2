"""Tab completion for the magics. It never starts a server."""

import contextlib
from typing import Any

from ..capture.functions.function_settings import offered_signature
from ..errors import GpuFarmError
from ..owner import home_path
from ..spec.options.option_flags import FLAGS
from .bridge import functions

CONTROLS = ("pause", "resume", "cancel", "retry")
COMMANDS = ("run", "list", "gpus", "show", "logs", *CONTROLS, "help")
_OPTIONS = [each.flag for each in FLAGS.values()]


def complete(shell: Any, event: Any) -> list[str] | None:
    """List what may come next. None leaves it to IPython, which completes file names."""
    magic, *words = event.text_until_cursor.split()
    done = words if event.text_until_cursor.endswith(" ") else words[:-1]
    if magic.startswith("%%"):
        return _OPTIONS
    if not done:
        return list(COMMANDS)
    if done[0] != "run":
        specs = home_path().glob("*/spec.json") if len(done) == 1 else ()
        return sorted(spec.parent.name for spec in specs)
    if len(done) == 1:
        names = [found.name for found in functions(shell.user_ns)]
        return [name for name in names if name.startswith(event.symbol)] or None
    parameters = []
    with contextlib.suppress(GpuFarmError):
        if callable(function := shell.user_ns.get(done[1])):
            parameters = offered_signature(function).parameters
    return [f"{each.name}=" for each in parameters if each.name != "seed"] + _OPTIONS
