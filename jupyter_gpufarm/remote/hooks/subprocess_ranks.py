"""Refuses Lightning's default way to use several devices, where it cannot work.

Lightning starts its other ranks by running the main script again. A function, a cell and a
notebook have no such script.
"""

import sys
from typing import Any

from ..job import Refusal
from . import importing

_PACKAGES = ("lightning.pytorch", "lightning.fabric", "pytorch_lightning", "lightning_fabric")


def install() -> None:
    names = (f"{package}.strategies.launchers.subprocess_script" for package in _PACKAGES)
    importing.on_import(dict.fromkeys(names, _guard))


def _guard(module: Any) -> None:
    start = module._SubprocessScriptLauncher._call_children_scripts

    def checked(launcher: Any) -> None:
        count = launcher.num_processes
        if count > 1 and not hasattr(sys.modules["__main__"], "__file__"):
            raise Refusal(
                f"Lightning wants {count} processes, and can start them itself only from a script. "
                f'Launch with launcher="torch" and gpus_per_trial={count}, or use devices=1.'
            )
        start(launcher)

    module._SubprocessScriptLauncher._call_children_scripts = checked
